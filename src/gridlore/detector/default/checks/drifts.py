"""Faint, lasting departures from a law, measured against the law's own noise of the moment.

That noise is far from constant: a balance is exact while its solar generator is dark, and rough under
clouds. It is read from how the law's sum changes from one report to the next, which a slow drift hardly does.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from gridlore.detector.default.checks.alignment import normal_ticks, ticks_per_period
from gridlore.detector.default.checks.base import Flags, Floats, Moment, Watcher
from gridlore.detector.default.checks.sums import Relation, Sums
from gridlore.detector.default.checks.terms import TermTable
from gridlore.detector.default.normal import Normal, Rhythm

_MEMORIES = np.array([[1.5], [7.0]])  # time constants of the quick and the slow mean, in report periods
_NOISE_MEMORY = 20  # report periods
_GUST_FADE = 0.5  # what is left of a gust's variance after one report period
_CLIP = 5.0  # sigmas; so one wild report cannot fill a mean
_SIGMAS = 6.0  # a mean's tolerance, in its own root mean square over the normal data
_WHITE = 0.85  # the least root mean square of a mean, times the root of its memory
_MARGIN = 1.25  # times its largest value there
_LEAST_TICKS = 300


@dataclass(frozen=True)
class Drifts(Sums):
    """Attributes:
    quiet, loud: The least variance of each sum, and the one assumed until a stream has shown its own.
    tolerance: Of the quick and the slow mean, in sigmas. Shape (2, laws).
    """

    quiet: Floats
    loud: Floats
    tolerance: Floats

    ticking: ClassVar[bool] = True

    @classmethod
    def learn(cls, laws: Sequence[Relation], normal: Normal, table: TermTable) -> "Drifts | None":
        """Return the checks of those laws that applied for long enough to be calibrated."""
        if not laws:
            return None
        sums = Sums.pack(laws, table)
        parts = [_measure(sums, *tick).astype(np.float32) for tick in normal_ticks(normal, table.build())]
        measured = np.concatenate(parts, axis=1)
        counts = np.isfinite(measured[0]).sum(axis=0)
        if not (kept := counts >= _LEAST_TICKS).any():
            return None
        laws, measured = [law for law, keep in zip(laws, kept, strict=True) if keep], measured[:, :, kept]
        quiet, loud = _variances(measured[0], normal.rhythm) + np.array([law.floor for law in laws]) ** 2
        drifts = cls(
            **vars(Sums.pack(laws, table)), quiet=quiet, loud=loud, tolerance=np.full((2, 1), np.inf)
        )
        tracker = _Tracker(drifts, normal.rhythm)
        squares, largest = np.zeros((2, 2, len(laws)))
        for tick in measured.swapaxes(0, 1):
            means = np.abs(tracker.update(*tick))
            squares += means**2
            np.maximum(largest, means, out=largest)
        spread = np.sqrt(squares / counts[kept])
        # A law that was all but exact so far gets the tolerance of an ordinary one.
        spread = np.maximum(spread, _WHITE / np.sqrt(_MEMORIES))
        tolerance = np.maximum(_SIGMAS * spread, _MARGIN * largest) * np.sqrt(normal.caution())
        # Where a model's own error comes near the clip, the means cannot tell more of it from a drift.
        return replace(drifts, tolerance=np.where(largest[1] > _CLIP / 2, np.inf, tolerance))

    def watch(self, rhythm: Rhythm) -> Watcher:
        tracker = _Tracker(self, rhythm)

        def results(moment: Moment) -> Floats:
            if moment.aligned is not None:
                tracker.update(*_measure(self, moment.aligned, moment.gates))
            return tracker.results

        return results

    def expected(self, check: int, signal: int, moment: Moment) -> float:
        """Correct the reading by the aligned row's miss. In the row itself, skew can hide the drift."""
        aligned = moment if moment.aligned is None else replace(moment, terms=moment.aligned)
        return super().expected(check, signal, aligned) - aligned.terms.item(signal) + moment.row.item(signal)


class _Tracker:
    """The noise of each sum, and two running means of the sum in units of it."""

    def __init__(self, drifts: Drifts, rhythm: Rhythm) -> None:
        ticks = ticks_per_period(rhythm)
        self._drifts = drifts
        self._shares = 1 - np.exp(-1 / (ticks * _MEMORIES))
        self._learning, self._fade = 1 / (ticks * _NOISE_MEMORY), _GUST_FADE ** (1 / ticks)
        self._variance = drifts.loud.copy()
        self._gust, self.results = np.zeros((2, len(drifts.signal)))
        self._means = np.zeros((2, len(drifts.signal)))
        self._recent: deque[Floats] = deque([np.full(len(drifts.signal), np.nan)], maxlen=ticks)

    def update(self, total: Floats, slack: Floats) -> Floats:
        """Take the next tick's sums, NaN where a law has no say, and return the means."""
        change = (total - self._recent[0]) ** 2 / 2
        self._recent.append(total)
        usual = np.maximum(self._variance, self._drifts.quiet)
        # A gust must widen the tolerance at once, but the noise of an attack must not be learned.
        self._gust = np.fmax(self._fade * self._gust, change / 4)
        learns = (self.results < 1) & (change == change)
        self._variance += np.where(
            learns, self._learning * (np.minimum(change, 25 * usual) - self._variance), 0
        )
        sigmas = total / np.sqrt(np.maximum(usual, self._gust) + slack**2)
        sigmas = np.where(sigmas == sigmas, sigmas, 0).clip(-_CLIP, _CLIP)
        quick, slow = means = self._means
        means += self._shares * (sigmas - means)
        reach = np.abs(quick) + 1  # so the slow mean clears soon after the departure does
        slow.clip(-reach, reach, out=slow)
        self.results = (np.abs(means) / self._drifts.tolerance).max(axis=0)
        return means


def _measure(sums: Sums, terms: Floats, gates: Flags) -> Floats:
    """Return each law's sum, or NaN where it has no say, and the error that its model may have."""
    products = sums.products(terms)
    total = np.where(gates.take(sums.gate, axis=-1), sums.sums(products), np.nan)
    return np.array([total, sums.sums(sums.slack * np.abs(products))])


def _variances(totals: NDArray[Any], rhythm: Rhythm) -> Floats:
    """Return each sum's variance in its calmer and in its rougher stretches, shape (2, laws)."""
    lag = ticks_per_period(rhythm)
    changes = (totals[lag:].astype(np.float64) - totals[:-lag]) ** 2 / 2
    length = 2 * lag * _NOISE_MEMORY
    stretches = changes[: len(changes) // length * length].reshape(-1, length, totals.shape[1])
    counts = np.isfinite(stretches).sum(axis=1)
    local = np.sort(
        np.where(counts > 0, np.nansum(stretches, axis=1), np.nan) / np.maximum(counts, 1), axis=0
    )
    ranks = (np.array([[0.3], [0.9]]) * np.isfinite(local).sum(axis=0)).astype(np.intp)
    variances: Floats = np.nan_to_num(np.take_along_axis(local, ranks, axis=0))
    return variances
