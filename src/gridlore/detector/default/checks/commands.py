"""A status against the last command for it, such as ``switch.3:is_closed`` against ``switch.3:closed``.

An operator's command passes through the control centre and is seen before its effect. One that is injected
elsewhere is not, which tells the two apart whatever is being switched.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridlore.detector.default.checks.base import (
    Checks,
    Floats,
    Indices,
    Moment,
    Symptom,
    Watcher,
    indices,
    longest_run,
)
from gridlore.detector.default.normal import Normal, Rhythm

_LEAST_PATIENCE = 15.0  # seconds for a device to obey
_MOST_DISAGREEMENT = 0.02  # a pair that differs in more of the normal rows is no command and status


@dataclass(frozen=True)
class Commands(Checks):
    """Two checks for each pair: first all "the status moved by itself", then all "it did not follow"."""

    command: Indices
    patience: Floats

    @classmethod
    def learn(cls, normal: Normal) -> "Commands":
        pairs, step = [], normal.rhythm.step
        slowest = [0.0, 0.0]  # seconds of disagreement that began with the status, and with the command
        for signal, status in normal.column.items():
            command = normal.column.get(signal.replace(":is_", ":"), status)
            differs = np.abs(normal.values[:, status] - normal.values[:, command]) > 0.5
            if command == status or differs.mean() > _MOST_DISAGREEMENT:
                continue
            pairs.append((status, command))
            if differs.any():
                began = np.maximum.accumulate(np.arange(len(differs)) * ~differs)
                commanded = normal.values[:, command] != normal.values[began, command]
                for cause, rows in enumerate((differs & ~commanded, differs & commanded)):
                    slowest[cause] = max(slowest[cause], step * longest_run(rows))
        statuses, commands = indices(pairs).reshape(-1, 2).T
        patience = [2 * max(slowest[0], step), 2 * max(slowest[1], step, _LEAST_PATIENCE / 2)]
        return cls(np.tile(statuses, 2), np.tile(commands, 2), np.repeat(patience, len(pairs)))

    def watch(self, rhythm: Rhythm) -> Watcher:
        pairs = len(self.signal) // 2
        status, command = self.signal[:pairs], self.command[:pairs]
        calm, age = np.zeros(2 * pairs), np.zeros(pairs)
        agreed = np.full(pairs, np.nan)  # the command when the two last agreed

        def results(moment: Moment) -> Floats:
            commands = moment.row[command]
            differs = np.abs(moment.row[status] - commands) > 0.5
            if not np.count_nonzero(differs):
                agreed[:], age[:] = commands, 0.0
                return calm
            agreed[:] = np.where(differs, agreed, commands)
            age[:] = (age + moment.elapsed) * differs
            unasked = commands == agreed
            return np.concatenate([age * unasked, age * ~unasked]) / self.patience

        return results

    def symptoms(self) -> NDArray[Any]:
        return np.repeat([Symptom.UNCOMMANDED, Symptom.UNRESPONSIVE], len(self.signal) // 2)

    def expected(self, check: int, signal: int, moment: Moment) -> float:
        return float(moment.row[self.command[check]])


def command_signals(normal: Normal) -> Indices:
    """Return the columns that show what an operator has asked for."""
    return indices(
        [
            column
            for column, (signal, tag) in enumerate(zip(normal.signals, normal.tags, strict=True))
            if (tag.attribute and signal.replace(":", ":is_") in normal.column)
            or tag.attribute.startswith(("target_", "explicit_", "tap_"))
        ]
    )


def settling(rhythm: Rhythm) -> float:
    """Return for how many seconds after a command the readings may mix the old state with the new."""
    return 2 * rhythm.skew + rhythm.period


def since_command(normal: Normal) -> Floats:
    """Return for each row how many seconds have passed since the last command or gap."""
    changes = np.abs(np.diff(normal.values[:, command_signals(normal)], axis=0, prepend=np.nan))
    disturbed = (changes > 0).any(axis=1) | ~normal.unbroken
    return normal.times - np.maximum.accumulate(np.where(disturbed, normal.times, -np.inf))
