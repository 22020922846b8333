"""What the normal data shows of each branch end: how much it carries, and when it is connected."""

import numpy as np

from gridlore.detector.default.checks.base import Flags, Floats
from gridlore.detector.default.checks.commands import settling, since_command
from gridlore.detector.default.checks.sums import Product
from gridlore.detector.default.checks.terms import Condition, Gate, TermTable
from gridlore.detector.default.grid import POWERS, End, Grid
from gridlore.detector.default.normal import Normal

_CARRYING = 0.05  # of an end's usual apparent power, above which it is surely connected
_MISFIT = 0.05  # a law whose usual miss is a larger share of its terms does not hold in this data


class Flows:
    """Attributes:
    sampled: The sample of normal rows, without those that a command left half updated.
    usual: The apparent power of an ordinary end.
    """

    def __init__(self, grid: Grid, normal: Normal, table: TermTable) -> None:
        self._grid, self._normal, self._table = grid, normal, table
        settled = since_command(normal)[normal.sample] >= settling(normal.rhythm)
        self.sampled = normal.values[normal.sample[settled] if settled.mean() > 0.5 else normal.sample]
        sizes = [self.size(end) for ends in grid.ends.values() for end in ends]
        # A line that is open in the normal data carries next to nothing, so its own size is no yardstick.
        self.usual = float(np.median([size for size in sizes if size] or [1e5]))

    def powers(self, end: End) -> list[int]:
        return [self._normal.column[end.signal(power)] for power in POWERS]

    def apparent(self, end: End) -> Floats:
        return np.hypot(*self.sampled[:, self.powers(end)].T.astype(np.float64))

    def size(self, end: End) -> float:
        """Return an end's usual apparent power, or 0 if it is not reported."""
        if not all(end.signal(power) in self._normal.column for power in POWERS):
            return 0.0
        return float(np.hypot(*self._normal.size[self.powers(end)])) + 1e-9

    def carried(self, end: End) -> Flags:
        return self.apparent(end) > self._least(end)

    def carrying(self, end: End) -> Gate:
        return (Condition(self._table.apparent(*self.powers(end)), low=self._least(end)),)

    def joined(self, end: End) -> tuple[Gate, Flags]:
        """Return a gate that is open while an end is connected, and the sampled rows at which it is.

        A switch's status tells that even when the flow passes through zero.
        """
        status = self._normal.column.get(f"{self._grid.switches.get(end)}:is_closed")
        if status is None:
            return self.carrying(end), self.carried(end)
        return (Condition(status, 1, 1),), self.sampled[:, status] == 1

    def holds(self, products: list[Product], floor: float) -> bool:
        """Say whether a linear law mostly holds. It does not if it lacks a term or has a wrong sign."""
        readings = np.nan_to_num(self.sampled[:, [product.first for product in products]])
        values = readings * [product.weight for product in products]
        return bool(np.median(np.abs(values.sum(axis=1)) - _MISFIT * np.abs(values).sum(axis=1)) <= floor)

    def _least(self, end: End) -> float:
        return _CARRYING * max(self.size(end), self.usual)
