"""Measurements that stop changing, although in normal operation they never rest."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridlore.detector.default.checks.base import (
    Checks,
    Floats,
    Moment,
    Symptom,
    Watcher,
    indices,
    longest_run,
    overdue,
)
from gridlore.detector.default.normal import PRECISION, Normal, Rhythm

_MARGIN = 2.2  # times the longest normal rest, so that one lost report is no alarm
_LONGEST_REST = 8  # report periods; a signal that rests for longer can do so for any time
_IDLE = 0.01  # of a signal's usual size: a stopped pump or a dead bus reads the same for good reason
_ELECTRICAL = ("voltage", "current", "power")


@dataclass(frozen=True)
class Freezes(Checks):
    """``patience`` is in seconds. A signal no larger than ``idle`` may rest."""

    patience: Floats
    idle: Floats

    @classmethod
    def learn(cls, normal: Normal) -> "Freezes":
        rhythm, found = normal.rhythm, []
        for column in np.flatnonzero(~normal.discrete):
            tag, values = normal.tags[column], normal.values[:, column]
            if tag.attribute and tag.quantity not in _ELECTRICAL:
                continue  # a full battery's charge, say, rests
            idle = _IDLE * normal.size[column]
            # Where every row is a fresh reading, a rounded export would make a slow signal seem to rest.
            read = values if rhythm.skew else np.round(values / (PRECISION * normal.size[column]))
            active = np.abs(values) > idle
            rest = rhythm.step * (1 + longest_run((read[1:] == read[:-1]) & active[1:]))
            if rest <= _LONGEST_REST * rhythm.period and active.mean() > 0.2:
                rounding = rhythm.step if rhythm.skew else 0.0  # a report waits for the next row
                found.append((column, _MARGIN * max(rest - rounding, rhythm.period), idle))
        signal, patience, idles = np.array(found, dtype=np.float64).reshape(-1, 3).T.copy()
        return cls(indices(signal), patience, idles)

    def watch(self, rhythm: Rhythm) -> Watcher:
        age = np.zeros(len(self.signal))

        def results(moment: Moment) -> Floats:
            values = moment.row[self.signal]
            resting = (values == moment.previous[self.signal]) & (np.abs(values) > self.idle)
            age[:] = (age + moment.elapsed) * resting
            return overdue(age / self.patience) if rhythm.skew else age / self.patience

        return results

    def symptoms(self) -> NDArray[Any]:
        return np.full(len(self.signal), Symptom.FROZEN)
