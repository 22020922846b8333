"""Loads and generators whose reports still flicker, but no longer follow demand or the weather.

A forger who holds a value may add a meter's noise to it. That is far less than the value's own wandering.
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
    overdue,
)
from gridlore.detector.default.checks.terms import ONE, Condition, TermTable
from gridlore.detector.default.grid import POWERS, End, Grid
from gridlore.detector.default.normal import Normal, Rhythm

_FLICKER = 5e-4  # of the value
_MOST_FLICKERS = 0.1  # the share of normal changes that may be so small, for a signal to be checked
_CHANCE = 1e-8  # of a run of flickers that long, by chance
_FLAT_OUT = 0.95  # of its set point, above which a generator may well be steady


@dataclass(frozen=True)
class Stalls(Checks):
    """Attributes:
    patience: In reports.
    target: The column of a generator's set point, or -1.
    partners: Three columns that must only flicker too, with repeats where there are fewer: the signal's
        reactive power, and the flows of a branch at its bus. That is rarer by chance, so it is known sooner.
    """

    patience: Floats
    gate: Indices
    target: Indices
    partners: Indices

    @classmethod
    def learn(cls, normal: Normal, grid: Grid, table: TermTable) -> "Stalls":
        found = []
        for element, bus in grid.attached.items():
            mode = normal.column.get(f"{element}:explicit_control")
            target = normal.column.get(f"{element}:target_active_power", ONE)
            for columns in _groups(normal, element, grid.ends[bus]):
                if patience := _patience(normal.values[:, columns].T):
                    gate = table.gate([] if mode is None else [Condition(mode, 0, 0)])
                    found.append((patience, gate, target, *np.resize(columns, 4)))
        patiences, gates, targets, signals, *partners = np.array(found, np.float64).reshape(-1, 7).T.copy()
        return cls(indices(signals), patiences, indices(gates), indices(targets), indices(partners))

    def watch(self, rhythm: Rhythm) -> Watcher:
        run, ceiling = np.zeros(len(self.signal)), np.where(self.target == ONE, np.inf, _FLAT_OUT)
        together = np.vstack([self.signal, self.partners])

        def results(moment: Moment) -> Floats:
            nonlocal run
            powers = moment.row[together]
            steps, sizes = np.abs(powers - moment.previous[together]), np.abs(powers)
            free = moment.gates[self.gate] & (sizes[0] < ceiling * np.abs(moment.terms[self.target]))
            run = (run + (steps[0] > 0)) * (free & (steps <= _FLICKER * sizes).all(axis=0))
            return overdue(run / self.patience)

        return results

    def symptoms(self) -> NDArray[Any]:
        return np.full(len(self.signal), Symptom.STALLED)


def _groups(normal: Normal, element: str, ends: list[End]) -> list[list[int]]:
    """Return the columns of an element's active power, of both its powers, and of those and a branch's."""

    def moving(*groups: list[str]) -> list[list[int]]:
        known = [
            [normal.column[name] for name in names] for names in groups if normal.column.keys() >= {*names}
        ]
        return [columns for columns in known if normal.varying[columns].all()]

    own = [f"{element}:{power}" for power in POWERS]
    return moving(own[:1], own) + moving(*([*own, *map(end.signal, POWERS)] for end in ends))[:1]


def _patience(powers: NDArray[np.float32]) -> float | None:
    """Return how many reports in a row some powers, shape (signals, rows), do not all flicker by chance."""
    steps = np.abs(np.diff(powers))
    flickers = np.logical_and.reduce(steps <= _FLICKER * np.abs(powers[:, 1:]))[steps[0] > 0]
    # What was never seen is still taken to happen, though less often the more signals it takes.
    share = (flickers.sum() + (0.2 if len(powers) > 2 else 3)) / max(len(flickers), 1)
    if len(flickers) < 100 or share > _MOST_FLICKERS:
        return None
    return float(max(np.log(_CHANCE) / np.log(share), 2.0 * longest_run(flickers)))
