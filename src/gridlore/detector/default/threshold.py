"""The alarm threshold, from normal data that the checks were not learned on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gridlore.detector.default.baseline import Baseline
from gridlore.detector.default.checks.base import Floats
from gridlore.detector.default.evidence import LULL_ROWS, Evidence
from gridlore.detector.default.normal import Normal, Rhythm
from gridlore.telemetry.recording import Recording

_HELD_OUT = 0.25
_MOST_ROWS = 20_000
_QUANTILE = 0.995
_MARGIN = 1.4
_HELD_MARGIN = 1.3  # where readings are held, the checks average over several, and their tails are thinner
_DAY = 86_400.0


def quiet_seconds(rhythm: Rhythm) -> float:
    """Return how long a lull may last within one incident."""
    return max(LULL_ROWS * rhythm.step, 6 * rhythm.period, 30.0)


@dataclass(frozen=True)
class HeldOut:
    """The scores of the last quarter of the normal data, by checks learned on the rest."""

    times: Floats
    scores: Floats
    rhythm: Rhythm

    @classmethod
    def score(cls, normal: Normal, recordings: Sequence[Recording]) -> "HeldOut":
        first = len(normal.times) - min(round(_HELD_OUT * len(normal.times)), _MOST_ROWS)
        evidence = Evidence(Baseline.learn(normal.part(slice(first)), recordings))
        times = normal.times[first:]
        return cls(
            times, np.array(list(map(evidence.step, times.tolist(), normal.values[first:]))), normal.rhythm
        )

    def threshold(self, false_alarms_per_day: float | None) -> float:
        """Without a budget, keep a margin above nearly all scores, and never go below the checks' own 1.

        A quantile stands in for the maximum, so that one odd event in the normal data cannot blind a model.
        """
        if false_alarms_per_day is None:
            margin = _HELD_MARGIN if self.rhythm.skew else _MARGIN
            return max(1.0, margin * float(np.quantile(self.scores, _QUANTILE)))
        allowed = false_alarms_per_day * len(self.times) * self.rhythm.step / _DAY
        # Lower thresholds merge alarms until there is one that never ends, so search from the top.
        peaks = np.unique(self.scores[self.scores >= np.quantile(self.scores, 0.9)])[::-1]
        refused = next((peak for peak in peaks if self.false_alarms(peak) > allowed), peaks[-1])
        return max(float(np.nextafter(refused, np.inf)), 0.01)

    def false_alarms(self, threshold: float) -> int:
        lulls = np.diff(self.times[self.scores >= threshold], prepend=-np.inf)
        return int((lulls > quiet_seconds(self.rhythm) + self.rhythm.step).sum())
