"""Runs a baseline's checks over one stream, and turns each row into a score."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from gridlore.detector.default.baseline import Baseline
from gridlore.detector.default.checks.alignment import Aligner
from gridlore.detector.default.checks.base import Floats, Moment
from gridlore.detector.default.wire import Wire

LULL_ROWS = 12
"""How many calm rows may lie between two alarms of one incident."""

_OVERWHELMING = 10.0  # a lone row that is this many times over the threshold needs no second


class Evidence:
    """The state of all checks.

    Attributes:
        moment: The latest row.
        results: What each check said of it, in the order of the baseline's checks and then the wire's.
        levels: The same, except that a broken relation or limit climbs by 1 in each ``rhythm.rise``. So it
            must last before it reaches a threshold, and still clears at once.
    """

    moment: Moment

    def __init__(self, baseline: Baseline) -> None:
        self._terms, self._rhythm = baseline.terms, baseline.rhythm
        self._watchers = [kind.watch(baseline.rhythm) for kind in baseline.checks]
        self._aligner = Aligner(baseline.rhythm) if any(kind.ticking for kind in baseline.checks) else None
        self.wire = Wire(baseline.network, baseline.rhythm)
        rates = [
            np.full(len(kind.signal), 1 / baseline.rhythm.rise if kind.lasting else np.inf)
            for kind in baseline.checks
        ]
        self._climb = np.concatenate([*rates, np.full(len(baseline.network.symptoms()), np.inf)])
        self.results = self.levels = np.zeros(len(self._climb))
        self._time = self._commanded = -np.inf
        self._alarmed = False
        self._commands = baseline.commands
        self._row = self._unknown = np.full(len(baseline.signals), np.nan)
        self._recent: deque[float] = deque(maxlen=LULL_ROWS)
        self._read_at: Floats | None = None
        self._shut_at = np.full(len(self._terms.start), -np.inf)

    def step(self, time: float, values: NDArray[np.float32]) -> float:
        """Take the next row, and return the highest level."""
        rhythm = self._rhythm
        elapsed = time - self._time
        row = values.astype(np.float64)
        if rhythm.skew:
            self._fill_blanks(time, row)
        previous = self._row if elapsed <= max(1.5 * rhythm.step, rhythm.skew / 2) else self._unknown
        terms = self._terms.derive(row, previous)
        # A gate opens only once every reading has had time to catch up with what opened it.
        self._shut_at[~self._terms.open_gates(terms)] = time
        gates = self._shut_at < time - 2 * rhythm.skew
        if len(self._commands) and np.count_nonzero(np.abs(row - self._row)[self._commands] > 0):
            self._commanded = time
        aligned = None
        if self._aligner:
            aligned = self._aligner.take(time, row, previous is self._unknown, self._commanded)
        self.moment = moment = Moment(
            time, min(elapsed, 2 * rhythm.step), self._commanded, self._alarmed, row, previous, terms, gates,
            None if aligned is None else self._terms.derive(aligned, aligned),
        )  # fmt: skip
        parts = [watch(moment) for watch in self._watchers]
        self.results = np.fmax(np.concatenate([*parts, self.wire.results(time, moment.elapsed)]), 0.0)
        # A run of switching steps leaves no consistent row to compare with, until it is over.
        climbing = moment.elapsed * (1e-9 if time - self._commanded < 2 * rhythm.skew else 1.0)
        self.levels = np.minimum(self.results, self.levels + self._climb * climbing)
        self._time, self._row = time, row
        score = self.levels.item(self.levels.argmax())
        self._alarmed = score >= 1
        return self._corroborated(score) if rhythm.rise <= rhythm.step else score

    def _corroborated(self, score: float) -> float:
        """Where one row outlasts ``rhythm.rise``, a glitch must still be no alarm: it takes a second row."""
        witness = max(self._recent, default=0.0)
        self._recent.append(score)
        return max(min(score, witness), score / _OVERWHELMING)

    def _fill_blanks(self, time: float, row: Floats) -> None:
        """Let a reading stand for one report period, as it does in a stream that repeats it."""
        blank = row != row
        if not np.count_nonzero(blank):
            self._read_at = None
            return
        self._read_at = np.where(blank, self._time if self._read_at is None else self._read_at, time)
        np.copyto(row, self._row, where=blank & (time - self._read_at <= self._rhythm.skew))
