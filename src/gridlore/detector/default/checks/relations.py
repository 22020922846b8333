"""Sums of terms that should be zero, judged in a way that tolerates reporting skew.

The readings in a row were taken at different moments, so a sum of them is off whenever the plant moves.
But each term's true value at one common moment lies between its value now and its value a report period
ago. A relation is broken only by as much as no choice of values from those ranges can mend.

Each relation is also averaged over a few reports. Skew and noise cancel there, and a faint bias shows.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gridlore.detector.default.checks.base import Flags, Floats, Moment, Symptom, Watcher
from gridlore.detector.default.checks.sums import Relation, Sums
from gridlore.detector.default.checks.terms import TermTable
from gridlore.detector.default.normal import Rhythm

_MEMORY = 5  # the time constant of the average, in report periods
_CLIP = 2.0  # tolerances; so one wild row cannot fill the average
_STEP_WITHIN = 2.5  # report periods
_GUSTS = 4.0  # the fastest moves, in mean ones

_Entry = tuple[float, Floats, Floats]  # a time, and two arrays as they stood then


@dataclass(frozen=True)
class Relations(Sums):
    """Attributes:
    tolerance, bias: Of each sum, and of its average.
    leap: How far its products move within a reporting skew, at the plant's fastest.
    """

    tolerance: Floats
    bias: Floats
    leap: Floats

    lasting: ClassVar[bool] = True

    @classmethod
    def uncalibrated(cls, relations: Sequence[Relation], table: TermTable) -> "Relations":
        """Return some relations, at least one, with their floors as tolerances."""
        floors = np.array([relation.floor for relation in relations])
        return cls(**vars(Sums.pack(relations, table)), tolerance=floors, bias=floors, leap=floors)

    def watch(self, rhythm: Rhythm) -> Watcher:
        recent: deque[_Entry] = deque()
        average, restlessness = Average(self, rhythm), np.zeros(len(self.signal))
        onset = _Onset(self, rhythm)
        # Across a branch, the same flow is read twice at different moments, and a gust skews it for longer.
        wariness = np.where(self.symptom == Symptom.CONTRADICTED, 0.5, 0.3)

        def results(moment: Moment) -> Floats:
            nonlocal restlessness
            now = self.products(moment.terms)
            total = self.sums(now)
            _, earlier, then = _remember(recent, (moment.time, now, total), rhythm.skew)
            applies = moment.gates[self.gate] & (total == total)
            miss, movement = self.least_miss(now, total, earlier, then)
            bias = average.update(np.where(applies, total, 0.0), moment.elapsed)
            # Switching can route a large or gusty flow over a line whose tolerance was set on a calm one.
            restlessness = restlessness + average.share * (np.fmax(movement, 0.0) - restlessness)
            slack = self.sums(self.slack * np.abs(now))
            allowed = np.maximum(self.tolerance, slack + restlessness)
            allowed_bias = np.maximum(self.bias, slack + wariness * restlessness)
            found = np.fmax(miss / allowed, bias / allowed_bias) * applies
            onset.note(moment, total, then, restlessness, applies, found > 1)
            return found

        return results

    def least_miss(self, now: Floats, total: Floats, earlier: Floats, then: Floats) -> tuple[Floats, Floats]:
        """Return how near to zero each sum can have been, and how far its products moved.

        The arguments are the products and their sums, now and a reporting skew ago.
        """
        movement = self.sums(np.abs(now - earlier))
        return (np.abs(total + then) - movement) / 2, movement


class _Onset:
    """Tells a moment how hard, and how abruptly, the relations have broken."""

    def __init__(self, relations: Relations, rhythm: Rhythm) -> None:
        self._relations, self._span = relations, _STEP_WITHIN * rhythm.period
        self._past: deque[_Entry] = deque()
        self._leader, self._hardest = 0, 0.0  # the relation that took the largest step in this alarm

    def note(
        self, moment: Moment, total: Floats, then: Floats, restlessness: Floats, applies: Flags, broken: Flags
    ) -> None:
        """``then`` is each sum a reporting skew ago. A step counts once it has lasted that long."""
        _, before, unrest = _remember(self._past, (moment.time, total, restlessness), self._span)
        if not (np.count_nonzero(broken) or moment.alarmed):
            self._hardest = 0.0
            return
        size = np.abs(total)
        grown = np.minimum(size, np.abs(then)) - np.abs(before)
        jolts = np.fmax(grown / np.maximum(self._relations.leap, _GUSTS * unrest), 0) * applies
        if jolts[largest := jolts.argmax()] > 1.5 * self._hardest:
            self._leader, self._hardest = int(largest), jolts.item(largest)
        moment.jolt = max(moment.jolt, jolts.item(largest))
        # Held readings break other relations by degrees, which must not make a step look like a ramp.
        strains = np.where(broken, size / self._relations.tolerance, 0)
        stepped = self._hardest > 1 and broken[self._leader]
        moment.strain = max(moment.strain, strains.item(self._leader if stepped else strains.argmax()))


def _remember(past: deque[_Entry], entry: _Entry, seconds: float) -> _Entry:
    """Add an entry, and return the latest that is at least so much older, or else the oldest."""
    past.append(entry)
    while len(past) > 1 and past[1][0] <= entry[0] - seconds:
        past.popleft()
    return past[0]


class Average:
    """The running mean of each relation's sum."""

    def __init__(self, relations: Relations, rhythm: Rhythm) -> None:
        self._memory, self._held = _MEMORY * rhythm.period, rhythm.skew > 0
        self._highest, self._lowest = _CLIP * relations.tolerance, -_CLIP * relations.tolerance
        self._mean = np.zeros(len(relations.signal))
        self.share = 0.0

    def update(self, total: Floats, elapsed: float) -> Floats:
        """Take the next sums, and return the size of the bias that they show."""
        self.share = elapsed / (elapsed + self._memory)
        self._mean += self.share * (np.maximum(np.minimum(total, self._highest), self._lowest) - self._mean)
        if self._held:
            return np.abs(self._mean)
        # Rows that are hours apart cannot wait for the mean to fade: it counts while the present agrees.
        return np.minimum(np.abs(self._mean), np.sign(self._mean) * total)
