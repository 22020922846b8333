"""Generators that share their weather, each against the median of its fleet.

It needs no balance, so it also covers a generator whose neighbours on the bus are not reported.
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from gridlore.detector.default.checks.alignment import normal_ticks, ticks_per_period
from gridlore.detector.default.checks.base import (
    Checks,
    Flags,
    Floats,
    Indices,
    Moment,
    Symptom,
    Watcher,
    indices,
)
from gridlore.detector.default.checks.terms import ONE, Condition, TermTable
from gridlore.detector.default.grid import Grid
from gridlore.detector.default.normal import Normal, Rhythm

_ALIKE = 0.93  # the least correlation with a fleet's first member
_LEAST_FLEET = 4
_DUSK = 0.005  # of the set point; added to each share, so that ratios stay tame as the output fades
_MARGIN = 1.5  # times the fleet's largest normal departure
_LEAST_TOLERANCE = 0.25  # of the output: clear days show too little of what clouds can do
_STRAIN = 0.003  # of the set point: the unit in which the size of a departure is told
_RUNNING = 0.03  # of the set point: the least output from which a fall is a step
_STEP_WITHIN = 3  # report periods


@dataclass(frozen=True)
class Fleets(Checks):
    """A generator's share is its output over its set point, which is the product of two terms and ``scale``.

    Attributes:
        fleet: Each generator's fleet, numbered from 0.
        tolerance: Of the logarithm of its share over the fleet's.
    """

    target: Indices
    percentage: Indices
    scale: Floats
    gate: Indices
    fleet: Indices
    tolerance: Floats

    ticking: ClassVar[bool] = True

    @classmethod
    def learn(cls, normal: Normal, grid: Grid, table: TermTable) -> "Fleets | None":
        if not (candidates := cls._candidates(normal, grid, table)):
            return None
        shares = np.concatenate([candidates._shares(*tick) for tick in normal_ticks(normal, table.build())])
        fleet = _group(shares)
        if not (kept := fleet >= 0).any():
            return None
        arrays: dict[str, Any] = vars(candidates) | {"fleet": fleet}
        fleets = cls(**{name: array[kept] for name, array in arrays.items()})
        departures = np.abs(fleets._departures(shares[:, kept]))
        lag = ticks_per_period(normal.rhythm)
        lasting = np.fmax.reduce(np.minimum(departures[lag:], departures[:-lag]), initial=0)
        largest = np.zeros(fleet.max() + 1)
        np.maximum.at(largest, fleets.fleet, lasting)
        tolerance = normal.caution() * np.maximum(_MARGIN * largest, _LEAST_TOLERANCE)
        return replace(fleets, tolerance=tolerance[fleets.fleet])

    @classmethod
    def _candidates(cls, normal: Normal, grid: Grid, table: TermTable) -> "Fleets | None":
        """Return the generators, each gated to the settings that the normal data has shown of any of them."""
        names = "active_power", "target_active_power", "target_active_power_percentage"
        lowest, highest = (np.append(extremes, 1).astype(np.float64) for extremes in normal.extremes)
        found = {
            element: columns
            for element in grid.attached
            for columns in [[normal.column.get(f"{element}:{name}", ONE) for name in names]]
            if element.startswith(("sgen.", "gen.")) and columns[0] != ONE and (highest[columns] > 0).all()
        }
        if len(found) < _LEAST_FLEET:
            return None
        output, *settings = indices(list(found.values())).T.copy()
        deepest = [max(float((lowest[columns] / highest[columns]).min()), 0.5) for columns in settings]
        gates = []
        for element, (_, *columns) in found.items():
            gate = [
                Condition(c, low * highest[c], highest[c]) for c, low in zip(columns, deepest, strict=True)
            ]
            for signal, low, high in (
                (f"{element}:is_connected", 1, 1),
                (f"{element}:explicit_control", 0, 0),
                (f"{grid.attached[element]}:voltage", 0.5, np.inf),
            ):
                gate += [Condition(normal.column[signal], low, high)] if signal in normal.column else []
            gates.append(table.gate(gate))
        scale = np.where(settings[0] == ONE, highest[output], 1.0) / highest[settings[1]]
        unset = np.zeros(len(found))
        return cls(output, settings[0], settings[1], scale, indices(gates), indices(unset), unset)

    def watch(self, rhythm: Rhythm) -> Watcher:
        ticks = ticks_per_period(rhythm)
        recent = np.full((_STEP_WITHIN * ticks + 1, len(self.signal)), np.nan)  # departures, in tolerances
        last, found = np.zeros((2, len(self.signal)))
        strain = jolt = 0.0

        def results(moment: Moment) -> Floats:
            nonlocal strain, jolt
            if moment.aligned is not None:
                shares = self._shares(moment.aligned, moment.gates)
                held = (shares == last) & (shares != 0)  # that is for the check of frozen values to tell
                departures = self._departures(np.where(held, np.nan, shares))
                last[:], recent[:-1] = shares, recent[1:]
                recent[-1] = np.abs(departures) / self.tolerance
                found[:] = np.fmax(recent[-ticks - 1 :].min(axis=0), 0)
                strain = jolt = 0.0
                if found[worst := found.argmax()] > 1:
                    usual = (shares[worst] + _DUSK) * np.exp(-departures[worst])
                    strain = abs(usual - _DUSK - shares[worst]) / _STRAIN
                    # In the dark, the ratio leaps at the first step of any ramp.
                    jolt = _MARGIN * (usual > _RUNNING and recent[0, worst] < 0.5)
            moment.strain, moment.jolt = max(moment.strain, strain), max(moment.jolt, jolt)
            return found

        return results

    def columns(self) -> list[list[int]]:
        """Return the outputs of each fleet."""
        return [self.signal[self.fleet == fleet].tolist() for fleet in range(self.fleet.max() + 1)]

    def symptoms(self) -> NDArray[Any]:
        return np.full(len(self.signal), Symptom.STRAYED)

    def expected(self, check: int, signal: int, moment: Moment) -> float:
        usual = _median(self._shares(moment.terms, moment.gates)[self.fleet == self.fleet[check]])
        return float(usual * self._set_points(moment.terms)[check])

    def _set_points(self, terms: Floats) -> Floats:
        return terms.take(self.target, axis=-1) * terms.take(self.percentage, axis=-1) * self.scale

    def _shares(self, terms: Floats, gates: Flags) -> Floats:
        set_points = self._set_points(terms)
        applies = gates.take(self.gate, axis=-1) & (set_points > 0)
        return terms.take(self.signal, axis=-1) / np.where(applies, set_points, np.nan)

    def _departures(self, shares: Floats) -> Floats:
        """Return the logarithm of each share over its fleet's median."""
        logarithms = np.log(np.maximum(shares + _DUSK, _DUSK / 10))
        for fleet in range(self.fleet.max() + 1):
            members = self.fleet == fleet
            logarithms[..., members] -= _median(logarithms[..., members])[..., None]
        return logarithms


def _median(values: Floats) -> Floats:
    """Return the median of the known values along the last axis, or NaN if they are too few to outvote."""
    known = (values == values).sum(axis=-1, keepdims=True)
    middle = np.take_along_axis(np.sort(values), known // 2, axis=-1)
    return np.where(known >= 3, middle, np.nan)[..., 0]


def _group(shares: Floats) -> Indices:
    """Return the fleet of each column of shares, or -1. A generator that holds steady has none."""
    known = np.isfinite(shares)
    centred = np.where(known, shares - np.nansum(shares, axis=0) / np.maximum(known.sum(axis=0), 1), 0)
    power = (centred**2).T @ known  # of one generator, over the ticks at which another is known too
    alike = centred.T @ centred > _ALIKE * np.sqrt(power * power.T)
    left = (known.sum(axis=0) > len(shares) / 4) & (power.diagonal() > 0.05**2 * known.sum(axis=0))
    fleet = np.full(len(left), -1)
    while (
        members := alike[(alike & left & left[:, None]).sum(axis=1).argmax()] & left
    ).sum() >= _LEAST_FLEET:
        fleet[members] = fleet.max() + 1
        left &= ~members
    return fleet
