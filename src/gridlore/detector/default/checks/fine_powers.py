"""A grid's laws of power, in the form that shows a faint drift: each with as few terms as it can have."""

from dataclasses import replace

import numpy as np

from gridlore.detector.default.checks.base import Floats, Symptom
from gridlore.detector.default.checks.fleets import Fleets
from gridlore.detector.default.checks.flows import Flows
from gridlore.detector.default.checks.sums import Product, Relation
from gridlore.detector.default.checks.terms import ONE, Condition
from gridlore.detector.default.grid import POWERS, Grid
from gridlore.detector.default.normal import Normal

_METERING = 2e-4  # of each power: how far two meters may differ for good
_CLOUDS = 0.008  # of a fleet's member, whose noise can rise faster than it is measured
_OWN_WEATHER = 0.15  # of what a fleet implies for an unreported generator
_MAY_STOP = 0.6  # of what unreported elements steadily fed: the tolerance then covers all of it
_UNEXPLAINED = 1.3  # times the most that unreported elements drew or fed beyond that
_IDLE = 0.3  # the share of the time in which a fleet feeds least


class FinePowers:
    """Writes those laws for one grid."""

    def __init__(self, grid: Grid, normal: Normal, flows: Flows, fleets: Fleets | None) -> None:
        self._grid, self._normal, self._flows = grid, normal, flows
        self._floor = 0.1 * _METERING * flows.usual
        self._weathers = [  # for each fleet, the weights of its mean share
            {column: 1 / (len(fleet) * float(normal.extremes[1][column])) for column in fleet}
            for fleet in (fleets.columns() if fleets else ())
        ]

    def write(self, coarse: list[Relation]) -> list[Relation]:
        """``coarse`` are the grid's other laws, of which those on set points need only a lower floor."""
        laws = [self._injections(bus, power) for bus in self._grid.ends for power in POWERS]
        laws += [replace(law, floor=0.05 * law.floor) for law in coarse if law.symptom == Symptom.STRAYED]
        return [law for law in laws if law]

    def _injections(self, bus: str, power: str) -> Relation | None:
        """A bus draws what its elements do. An unreported generator or storage seldom has reactive power."""
        column = self._normal.column
        signs = {f"{name}:{power}": sign for name, sign in (self._grid.injections[bus] | {bus: -1.0}).items()}
        weights = {column[name]: sign for name, sign in signs.items() if name in column}
        unreported = signs.keys() - column.keys()
        if len(weights) < 2 or any(name.startswith(("bus.", "load.")) for name in unreported):
            return None
        products = [
            Product(
                sign, signal, slack=_CLOUDS if any(signal in fleet for fleet in self._weathers) else _METERING
            )
            for signal, sign in weights.items()
        ]
        law = Relation(products, Symptom.INCONSISTENT, self._floor, dict.fromkeys(weights, 1.0))
        if unreported and power == "active_power":
            return self._with_weather(law, self._sum(weights), bus)
        return law if self._flows.holds(products, _METERING * self._flows.usual) else None

    def _with_weather(self, law: Relation, remainder: Floats, bus: str) -> Relation | None:
        """Let the reported fleets stand in for the generators that a bus does not report."""
        voltage = self._normal.column.get(f"{bus}:voltage")
        if not self._weathers or voltage is None:
            return None
        weathers = np.stack([self._sum(weights) for weights in self._weathers], axis=1)
        rows = np.isfinite(remainder + weathers.sum(axis=1)) & (self._flows.sampled[:, voltage] > 0.5)
        if rows.mean() < 0.5:
            return None
        remainder, weathers = remainder[rows], weathers[rows]
        # A storage that charges by day would pass for less sun, but by how much changes from week to week.
        stores = any(
            name.startswith("storage.") and f"{name}:active_power" not in self._normal.column
            for name in self._grid.injections[bus]
        )
        design = np.column_stack([weathers, np.ones(len(remainder))])
        *gains, offset = np.linalg.lstsq(design, remainder, rcond=None)[0]
        errors = np.abs(remainder - design @ [*gains, offset])
        idle = weathers[:, 0] <= np.quantile(weathers[:, 0], _IDLE)
        unexplained = np.quantile(np.abs(remainder[idle]) if stores else errors[idle], 0.99)
        implied = [
            Product(-gain * weight, signal, slack=_OWN_WEATHER)
            for gain, weights in zip(gains, self._weathers, strict=True)
            for signal, weight in weights.items()
        ]
        return replace(
            law,
            products=[*law.products, *implied, Product(-offset, ONE, slack=_MAY_STOP)],
            floor=law.floor + _UNEXPLAINED * self._normal.caution() * float(unexplained),
            gate=(Condition(voltage, low=0.5),),
        )

    def _sum(self, weights: dict[int, float]) -> Floats:
        return self._flows.sampled[:, list(weights)].astype(np.float64) @ np.array(list(weights.values()))
