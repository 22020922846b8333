"""A grid's laws of voltage, in the form that shows a faint drift: with as little noise as they can have."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gridlore.detector.default.checks.base import Flags, Floats, Symptom
from gridlore.detector.default.checks.flows import Flows
from gridlore.detector.default.checks.sums import Product, Relation
from gridlore.detector.default.checks.terms import Condition, Gate
from gridlore.detector.default.grid import End, Grid
from gridlore.detector.default.normal import Normal

_VOLTAGE_FLOOR = 5e-5  # per unit
_EXACT, _LUMPED = 0.022, 0.04  # of an impedance: along a line, and past unreported buses
_REACH_EXACT, _REACH_LUMPED = 1.0, 0.15  # how far past the range of flows seen each applies, in that range
_MOST_MISFIT = 5e-3  # per unit
_METERS = 1e-3  # per unit: the part of that allowance which is only noise, and is measured in the stream
_MOST_NEIGHBOURS = 3  # beyond one branch end


class _Site(NamedTuple):
    """Meters that read one bus's voltage, its own first, while ``gate`` is open: at the sampled ``rows``."""

    meters: list[int]
    gate: Gate
    rows: Flags


class FineVoltages:
    """Writes those laws for one grid."""

    def __init__(self, grid: Grid, normal: Normal, flows: Flows) -> None:
        self._grid, self._column, self._flows = grid, normal.column, flows
        stride = len(normal.times) / len(normal.sample)
        self._rows_a_report = max(normal.rhythm.period / normal.rhythm.step / stride, 1.0)  # in the sample
        self._reported = {bus for bus in grid.ends if f"{bus}:voltage" in normal.column}

    def write(self) -> list[Relation]:
        laws: list[Relation | None] = []
        # All of a bus's meters have the least noise. Those of one line hold however the rest are switched.
        whole = {bus: self._site(bus, self._grid.ends[bus]) for bus in sorted(self._reported)}
        for bus, site in whole.items():
            laws.append(self._same_voltage(site))
            if len(site.meters) > 2:
                laws += [self._same_voltage(self._site(bus, [end])) for end in self._grid.ends[bus]]
        for near, far in sorted({tuple(sorted(path)) for bus in whole for path in self._paths(bus)}):
            laws.append(self._voltage_drop(near, far, [whole[near.bus], whole[far.bus]]))
            if max(len(whole[end.bus].meters) for end in (near, far)) > 2:
                laws.append(
                    self._voltage_drop(near, far, [self._site(end.bus, [end]) for end in (near, far)])
                )
        return [law for law in laws if law]

    def _site(self, bus: str, ends: list[End]) -> _Site:
        own = self._column[f"{bus}:voltage"]
        site = _Site([own], (Condition(own, low=0.5),), self._flows.sampled[:, own] > 0.5)
        for end in ends:
            if (meter := self._column.get(end.signal("voltage"))) is None or not self._flows.size(end):
                continue
            gate, rows = self._flows.joined(end)
            agrees = np.abs(self._flows.sampled[:, meter] - self._flows.sampled[:, own]) < 0.01
            if (rows & agrees).mean() > 0.5:
                site = _Site([*site.meters, meter], site.gate + gate, site.rows & rows)
        return site

    def _same_voltage(self, site: _Site) -> Relation | None:
        own, *others = site.meters
        if not others:
            return None
        products = [Product(1.0, own), *(Product(-1 / len(others), meter) for meter in others)]
        blame = {product.first: abs(product.weight) for product in products}
        return Relation(products, Symptom.INCONSISTENT, _VOLTAGE_FLOOR, blame, site.gate)

    def _paths(self, bus: str) -> Iterator[tuple[End, End]]:
        """Yield the two outer ends of each run of lines from a bus to the nearest ones that are reported."""
        for start in self._grid.ends[bus]:
            frontier, passed, found = [start], {bus}, 0
            for end in frontier:
                far = self._grid.opposite(end)
                if not end.branch.startswith("line.") or far.bus in passed or found == _MOST_NEIGHBOURS:
                    continue
                passed.add(far.bus)
                if far.bus in self._reported:
                    found += 1
                    yield start, far
                else:
                    frontier += self._grid.ends[far.bus]

    def _voltage_drop(self, near: End, far: End, sites: list[_Site]) -> Relation | None:
        """Half the fall in the square of the voltage is R P + X Q, with the flows read at both ends."""
        flows = self._flows
        if not (flows.size(near) and flows.size(far)):
            return None
        (near_gate, near_rows), (far_gate, far_rows) = flows.joined(near), flows.joined(far)
        products = [
            Product(sign / (2 * len(site.meters)), meter, meter)
            for sign, site in zip((1, -1), sites, strict=True)
            for meter in site.meters
        ]
        meters, weights = [p.first for p in products], [p.weight for p in products]
        drop = flows.sampled[:, meters].astype(np.float64) ** 2 @ weights
        powers, signs = flows.powers(near) + flows.powers(far), np.array([1, 1, -1, -1])
        carried = flows.sampled[:, powers].astype(np.float64) * signs
        rows = sites[0].rows & sites[1].rows & near_rows & far_rows & np.isfinite(drop + carried.sum(axis=1))
        if rows.mean() < 0.5:
            return None
        adjacent = near.branch == far.branch
        parts, unsure, misfit = self._fit(carried[rows], drop[rows], adjacent)
        if misfit > _MOST_MISFIT:
            return None
        for part, doubt, sign, power in zip(parts, unsure, signs, powers, strict=True):
            products.append(Product(-sign * part, power, slack=doubt / part))
        gate = sites[0].gate + sites[1].gate + near_gate + far_gate
        low, high = np.quantile(flows.sampled[rows][:, powers], [0.005, 0.995], axis=0)
        reach = (high - low) * (_REACH_EXACT if adjacent else _REACH_LUMPED)
        gate += tuple(map(Condition, powers, (low - reach).tolist(), (high + reach).tolist()))
        # What is fed in or drawn on the way is unknown, and shows as the fit's error.
        floor = 2 * _VOLTAGE_FLOOR if adjacent else max(misfit, 4 * misfit - _METERS)
        # The flows take no blame: one that explained so small a miss would have broken a balance long before.
        return Relation(products, Symptom.CONTRADICTED, floor, dict.fromkeys(meters, 0.5), gate)

    def _fit(self, carried: Floats, drop: Floats, adjacent: bool) -> tuple[Floats, Floats, float]:
        """Return R and X for the flows at each end, how far each may be off, and the fit's error.

        Along one line, both ends share them. P and Q move together, so they are told apart only roughly,
        which shows when switching changes their mix.
        """
        from scipy.optimize import nnls

        design = carried[:, :2] + carried[:, 2:] if adjacent else carried
        parts, error = nnls(design, drop)
        misfit = error / np.sqrt(len(drop))
        standard_errors = misfit * np.sqrt(self._rows_a_report * np.linalg.pinv(design.T @ design).diagonal())
        parts, standard_errors = np.resize(parts, 4), np.resize(standard_errors, 4)
        impedance = np.hypot(*(parts[:2] + parts[2:])) + 1e-18
        unsure = 2 * standard_errors + impedance * (_EXACT if adjacent else _LUMPED)
        return np.maximum(parts, 1e-6 * impedance), unsure, float(misfit)
