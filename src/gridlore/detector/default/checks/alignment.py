"""Readings as they stood at one common moment, although their stations report at different ones.

A reading is held until the next. Its mean over one report period is therefore the straight line between
its reports, one period ago, and that moment is the same for every signal. Such a mean is taken at each
*tick*: twice a period, but not across a gap or while an operator's command is taking effect.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np

from gridlore.detector.default.checks.base import Flags, Floats, indices
from gridlore.detector.default.checks.commands import settling, since_command
from gridlore.detector.default.checks.terms import Terms
from gridlore.detector.default.normal import Normal, Rhythm

_MOST_TICKS = 20_000  # to learn from; the latest are taken
_CHUNK_VALUES = 500_000


def ticks_per_period(rhythm: Rhythm) -> int:
    return 2 if rhythm.skew else 1


class Aligner:
    """Follows one stream."""

    def __init__(self, rhythm: Rhythm) -> None:
        self._rhythm = rhythm
        self._recent: deque[tuple[float, Floats]] = deque()
        self._since = self._ticked = -np.inf

    def take(self, time: float, row: Floats, after_gap: bool, commanded: float) -> Floats | None:
        """Return the aligned row if this one is a tick. ``commanded`` is the time of the last command."""
        period, slack = self._rhythm.period, self._rhythm.step / 2
        self._recent.append((time, row))
        while len(self._recent) > 1 and self._recent[0][0] < time - period + slack:
            self._recent.popleft()
        if after_gap:
            self._since = time
        if (
            time - self._ticked < period / ticks_per_period(self._rhythm) - slack
            or time - self._since < period - slack
            or time - commanded < settling(self._rhythm)
        ):
            return None
        self._ticked = time
        total = row.copy()
        for _, earlier in list(self._recent)[:-1]:
            total += earlier
        return total / len(self._recent)


def normal_ticks(normal: Normal, terms: Terms) -> Iterator[tuple[Floats, Flags]]:
    """Yield the aligned terms and the open gates at the ticks of the normal data, some at a time."""
    window = round(normal.rhythm.period / normal.rhythm.step) if normal.rhythm.skew else 1
    rows = indices(np.arange(window, len(normal.times), window / ticks_per_period(normal.rhythm)))
    rows = rows[since_command(normal)[rows] >= settling(normal.rhythm)][-_MOST_TICKS:]
    for part in np.array_split(rows, 1 + len(rows) * len(normal.signals) // _CHUNK_VALUES):
        aligned = normal.values[part].astype(np.float64)
        for back in range(1, window):
            aligned += normal.values[part - back]
        aligned /= window
        yield terms.derive(aligned, aligned), terms.settled_gates(normal, part)
