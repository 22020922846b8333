"""Loads and generators whose reports still flicker, but no longer follow demand or the weather.

A forger who holds a value may add a meter's noise to it. That is far less than the value's own wandering.
"""

from dataclasses import dataclass
from itertools import product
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
from gridlore.detector.default.grid import POWERS, Grid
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
    partner: The signal's own column, or that of a reactive power which must only flicker too. That is
        rarer by chance, so it is known sooner.
    """

    patience: Floats
    gate: Indices
    target: Indices
    partner: Indices

    @classmethod
    def learn(cls, normal: Normal, grid: Grid, table: TermTable) -> "Stalls":
        found = []
        for element, other in product(grid.attached, POWERS):
            column, partner = (normal.column.get(f"{element}:{power}") for power in ("active_power", other))
            if column is None or partner is None or not normal.varying[partner]:
                continue
            powers = normal.values[:, [column, partner]].T
            steps = np.abs(np.diff(powers))
            flickers = np.logical_and(*(steps <= _FLICKER * np.abs(powers[:, 1:])))[steps[0] > 0]
            if len(flickers) < 100 or (share := (flickers.sum() + 3) / len(flickers)) > _MOST_FLICKERS:
                continue
            patience = max(np.log(_CHANCE) / np.log(share), 2.0 * longest_run(flickers))
            mode = normal.column.get(f"{element}:explicit_control")
            gate = table.gate([] if mode is None else [Condition(mode, 0, 0)])
            target = normal.column.get(f"{element}:target_active_power", ONE)
            found.append((column, patience, gate, target, partner))
        signals, patiences, gates, targets, partners = (
            np.array(found, dtype=np.float64).reshape(-1, 5).T.copy()
        )
        return cls(indices(signals), patiences, indices(gates), indices(targets), indices(partners))

    def watch(self, rhythm: Rhythm) -> Watcher:
        run, ceiling = np.zeros(len(self.signal)), np.where(self.target == ONE, np.inf, _FLAT_OUT)

        both = np.stack([self.signal, self.partner])

        def results(moment: Moment) -> Floats:
            nonlocal run
            powers = moment.row[both]
            steps, sizes = np.abs(powers - moment.previous[both]), np.abs(powers)
            own, partner = steps <= _FLICKER * sizes
            free = moment.gates[self.gate] & (sizes[0] < ceiling * np.abs(moment.terms[self.target]))
            run = (run + (steps[0] > 0)) * (own & partner & free)
            return overdue(run / self.patience)

        return results

    def symptoms(self) -> NDArray[Any]:
        return np.full(len(self.signal), Symptom.STALLED)
