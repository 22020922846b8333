"""Relations that a grid obeys however it is switched, written from its topology.

A law is kept only if all of its signals are reported and it holds in the normal data.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gridlore.detector.default.checks.base import Symptom
from gridlore.detector.default.checks.flows import Flows
from gridlore.detector.default.checks.sums import Product, Relation
from gridlore.detector.default.checks.terms import ONE, Condition, Gate, TermTable
from gridlore.detector.default.grid import POWERS, SETTABLE, End, Grid
from gridlore.detector.default.normal import Normal

_METERING = 5e-4  # of each flow: noise grows with a flow, and switching can make a flow many times larger
_UNKNOWN_LOSSES = 0.04  # of the flow at each end of a line that hardly carried any in the normal data
_FITTED = 0.4  # of a fitted loss or voltage drop, which also moves with the voltage
_CURRENT = 0.04  # of an apparent power
_POWER_FACTOR = 0.25  # of a load's usual reactive power
_SEASONS = 2.2  # times the most that unreported elements were seen to draw or feed
_UNSEEN = 0.3  # of an ordinary line's flow, for those that were idle throughout
_GUSTY = 0.03  # of a generator's output, which moves that much between its report and its bus's
_STEADY = 0.01  # of a set point
_VOLTAGE_FLOOR = 5e-4  # per unit
_ANY_DROP = 0.08  # per unit


class Laws:
    """Writes the laws of one grid."""

    def __init__(self, grid: Grid, normal: Normal, table: TermTable, flows: Flows) -> None:
        self._grid, self._normal, self._table, self._flows = grid, normal, table, flows
        self._column, self._sampled = normal.column, flows.sampled

    def write(self) -> list[Relation]:
        laws = [law for bus in self._grid.ends for law in self._at_bus(bus)]
        laws += [law for ends in self._grid.branches.values() for law in self._along_branch(*ends)]
        balanced = {signal for law in laws if law for signal in law.blame}
        laws += [self._remainder(bus, power) for bus in self._grid.ends for power in POWERS]
        laws += [self._power_factor(load, bus, balanced) for load, bus in self._grid.attached.items()]
        return [law for law in laws if law]

    def _at_bus(self, bus: str) -> Iterator[Relation | None]:
        ends = self._grid.ends[bus]
        for power in POWERS:
            total = f"{bus}:{power}"
            flows = {end.signal(power): 1.0 for end in ends}
            drawn = {f"{element}:{power}": sign for element, sign in self._grid.injections[bus].items()}
            if total in self._column:
                yield self._balance({total: 1.0, **flows}, Symptom.INCONSISTENT)
                yield self._balance({total: -1.0, **drawn}, Symptom.INCONSISTENT)
            else:
                yield self._balance(flows | drawn, Symptom.INCONSISTENT)
        for element in self._grid.injections[bus]:
            yield self._set_point(element, bus)
        for end in ends:
            yield self._same_voltage(end)
            yield self._apparent_power(end)

    def _along_branch(self, near: End, far: End) -> Iterator[Relation | None]:
        for power in POWERS:
            if (loss := f"{near.branch}:{power}_loss") in self._column:
                flows = {near.signal(power): 1.0, far.signal(power): 1.0, loss: -1.0}
                yield self._balance(flows, Symptom.CONTRADICTED)
        if near.branch.startswith("line."):
            yield self._line_losses(near, far)
            yield self._voltage_drop(near, far)

    def _balance(
        self, weights: dict[str, float], symptom: Symptom, slack: float = _METERING
    ) -> Relation | None:
        if not weights or not weights.keys() <= self._column.keys():
            return None
        products = [
            Product(weight, self._column[signal], slack=_GUSTY if signal.startswith(SETTABLE) else slack)
            for signal, weight in weights.items()
        ]
        return self._checked(products, symptom, _METERING * self._flows.usual)

    def _remainder(self, bus: str, power: str) -> Relation | None:
        """What the unreported elements of a bus draw or feed is unknown, but keeps within bounds."""
        weights = {
            f"{name}:{power}": sign for name, sign in ({bus: -1.0} | self._grid.injections[bus]).items()
        }
        products = [Product(weight, self._column[s]) for s, weight in weights.items() if s in self._column]
        if f"{bus}:{power}" not in self._column or not 1 < len(products) < len(weights):
            return None
        blame = {product.first: 1.0 for product in products}
        remainder = self._sampled[:, list(blame)] @ [product.weight for product in products]
        floor = max(_SEASONS * np.fmax.reduce(np.abs(remainder), initial=0), _UNSEEN * self._flows.usual)
        return Relation(products, Symptom.INCONSISTENT, floor * self._normal.caution(), blame)

    def _set_point(self, element: str, bus: str) -> Relation | None:
        """Some generators give just what they are set to, while connected to a live bus and run as usual."""
        names = [f"{element}:{name}" for name in ("active_power", "target_active_power", "is_connected")]
        columns = [self._column.get(signal, -1) for signal in (*names, f"{bus}:voltage")]
        if -1 in columns:
            return None
        output, target, connected, voltage = columns
        seen = Condition(target, 0, float(self._normal.extremes[1][target]))
        gate: Gate = Condition(connected, 1, 1), Condition(voltage, low=0.5), seen
        if (percentage := self._column.get(f"{element}:target_active_power_percentage")) is not None:
            usual = float(np.nanmedian(self._sampled[:, percentage]))
            gate += (Condition(percentage, usual, usual),)
        rows = np.all(
            [(self._sampled[:, c] >= low) & (self._sampled[:, c] <= high) for c, low, high in gate], axis=0
        )
        misses = np.abs(self._sampled[rows, output] - self._sampled[rows, target])
        size = self._normal.size[target]
        if rows.mean() < 0.5 or not np.quantile(misses, 0.99) < _STEADY * size:
            return None
        products = [Product(1.0, output), Product(-1.0, target)]
        return Relation(products, Symptom.STRAYED, _STEADY * size, {output: 1.0}, gate)

    def _power_factor(self, load: str, bus: str, balanced: set[int]) -> Relation | None:
        """Where too little is reported for a balance, a load's two powers can still vouch for each other."""
        names = [f"{load}:{name}" for name in (*POWERS, "is_connected")]
        columns = [self._column.get(signal, -1) for signal in (*names, f"{bus}:voltage")]
        active, reactive, connected, voltage = columns
        if not load.startswith("load.") or -1 in columns or {active, reactive} <= balanced:
            return None
        drawn = self._sampled[:, [active, reactive]].astype(np.float64)
        drawn = drawn[(drawn[:, 0] > 0) & np.isfinite(drawn[:, 1])]
        if len(drawn) < len(self._sampled) / 2 or not np.ptp(drawn[:, 0]):
            return None
        slope, offset = np.polyfit(drawn[:, 0], drawn[:, 1], 1)
        products = [Product(1.0, reactive), Product(-slope, active), Product(-offset, ONE)]
        # A load that is all but off has another power factor.
        seen = Condition(active, 0.2 * float(drawn[:, 0].min()), 1.5 * float(drawn[:, 0].max()))
        gate = Condition(connected, 1, 1), Condition(voltage, low=0.5), seen
        floor = _POWER_FACTOR * self._normal.caution() * self._normal.size[reactive]
        floor += _METERING * self._flows.usual
        return Relation(products, Symptom.INCONSISTENT, floor, {reactive: 1.0, active: 0.7}, gate)

    def _same_voltage(self, end: End) -> Relation | None:
        """A branch end has its bus's voltage, unless a switch between them is open."""
        own, bus = self._column.get(end.signal("voltage")), self._column.get(f"{end.bus}:voltage")
        if own is None or bus is None or not self._flows.size(end):
            return None
        law = self._checked([Product(1.0, own), Product(-1.0, bus)], Symptom.INCONSISTENT, _VOLTAGE_FLOOR)
        return law and replace(law, gate=self._flows.carrying(end), pool="voltage")

    def _apparent_power(self, end: End) -> Relation | None:
        """Current times voltage is in proportion to the hypotenuse of the two powers."""
        current, voltage = self._column.get(end.signal("current")), self._column.get(end.signal("voltage"))
        if current is None or voltage is None or not self._flows.size(end):
            return None
        rows = self._flows.carried(end) & (self._sampled[:, current] * self._sampled[:, voltage] > 0)
        if rows.mean() < 0.5:
            return None
        scale = np.median(
            self._flows.apparent(end)[rows] / (self._sampled[rows, current] * self._sampled[rows, voltage])
        )
        active, reactive = self._flows.powers(end)
        apparent = Product(-1.0, self._table.apparent(active, reactive), slack=_CURRENT)
        blame = {current: 1.0, active: 0.5, reactive: 0.5, voltage: 0.3}
        floor = _CURRENT * max(self._flows.size(end), self._flows.usual)
        products = [Product(float(scale), current, voltage), apparent]
        return Relation(products, Symptom.INCONSISTENT, floor, blame, self._flows.carrying(end))

    def _line_losses(self, near: End, far: End) -> Relation | None:
        """What enters a line leaves it, less a loss that grows with the square of the flow."""
        flows = {end.signal("active_power"): 1.0 for end in (near, far)}
        law = self._balance(flows, Symptom.CONTRADICTED, _UNKNOWN_LOSSES)
        if not law or not self._flows.size(near):
            return law
        lost = self._sampled[:, [self._column[signal] for signal in flows]].sum(axis=1, dtype=np.float64)
        squared, rows = self._flows.apparent(near) ** 2, self._flows.carried(near) & np.isfinite(lost)
        if rows.mean() < 0.5:
            return replace(law, floor=0.01 * self._flows.usual, pool="losses")
        apparent = self._table.apparent(*self._flows.powers(near))
        resistance = max(float(np.median(lost[rows] / squared[rows])), 0.0)
        # The loss is small beside the noise, so a share of the flow covers the error of its fit.
        products = [product._replace(slack=10 * _METERING) for product in law.products]
        products.append(Product(-resistance, apparent, apparent, _FITTED))
        return replace(law, products=products, pool="losses")

    def _voltage_drop(self, near: End, far: End) -> Relation | None:
        """Along a line, the voltage falls by R P + X Q. It applies up to a little over the flows seen."""
        first, second = (self._column.get(f"{end.bus}:voltage") for end in (near, far))
        if first is None or second is None or not (self._flows.size(near) and self._flows.size(far)):
            return None
        drop = self._sampled[:, first].astype(np.float64) - self._sampled[:, second]
        rows = np.isfinite(drop) & self._flows.carried(near) & self._flows.carried(far)
        if rows.mean() < 0.5:
            return self._unknown_drop(first, second, near, far)
        from scipy.optimize import nnls

        powers = self._flows.powers(near)
        impedance = nnls(self._sampled[rows][:, powers].astype(np.float64), drop[rows])[0]
        products = [Product(1.0, first), Product(-1.0, second)]
        products += [
            Product(-part, power, slack=_FITTED) for part, power in zip(impedance, powers, strict=True)
        ]
        most = 1.5 * float(self._flows.apparent(near)[rows].max())
        gate = (
            *self._flows.carrying(near),
            *self._flows.carrying(far),
            Condition(self._table.apparent(*powers), high=most),
        )
        # R and X are told apart only roughly, which shows when a flow changes direction.
        floor = 3 * _VOLTAGE_FLOOR + 0.15 * self._normal.caution() * float(np.hypot(*impedance)) * most
        blame = {first: 1.0, second: 1.0, powers[0]: 0.3, powers[1]: 0.3}
        return Relation(products, Symptom.CONTRADICTED, floor, blame, gate)

    def _unknown_drop(self, first: int, second: int, near: End, far: End) -> Relation:
        """A line that stood open in the normal data has an unknown impedance, but none loses very much."""
        gate = (*self._flows.carrying(near), *self._flows.carrying(far))
        products = [Product(1.0, first), Product(-1.0, second)]
        return Relation(products, Symptom.CONTRADICTED, _ANY_DROP, {first: 1.0, second: 1.0}, gate)

    def _checked(self, products: list[Product], symptom: Symptom, floor: float) -> Relation | None:
        """Return a linear law, unless the normal data shows that it lacks a term or has the wrong sign."""
        if not self._flows.holds(products, floor):
            return None
        return Relation(products, symptom, floor, {product.first: 1.0 for product in products})
