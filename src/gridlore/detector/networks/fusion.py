"""Thresholds, fusion and ranking (K-TRACE-CP paper, section 3.5). Needs no torch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.floating[Any]]

TARGET_RECALL = 0.98
TEMPERATURE = 0.12
"""What a cosine with a prototype is divided by to make a logit (equation 9)."""


def recall_threshold(attack_scores: Scores, recall: float = TARGET_RECALL) -> float:
    """Equation 15: the highest threshold that at least ``recall`` of the attacks' scores reach."""
    descending = np.sort(attack_scores)[::-1]
    recalls = np.arange(1, len(descending) + 1) / len(descending)
    return float(descending[np.searchsorted(recalls, recall)])


def budget_threshold(normal_scores: Scores, share: float) -> float:
    """Return the lowest threshold that no more than ``share`` of the normal windows' scores reach."""
    descending = np.sort(normal_scores)[::-1]
    allowed = min(int(share * len(descending)), len(descending) - 1)
    return float(np.nextafter(descending[allowed], np.inf))


def fuse(scores: Sequence[Any], thresholds: Sequence[float]) -> Any:
    """Equation 16: the mean of the experts' scores (numbers or arrays), each over its own threshold."""
    return sum(score / threshold for score, threshold in zip(scores, thresholds, strict=True)) / len(scores)


def top_margin(similarities: Scores) -> float:
    """Return the cosine gap of Proposition 2. The first record survives any shift below half of it.

    A lone record has nothing to lose to, so it gets the widest gap that cosines allow.
    """
    if len(similarities) < 2:
        return 2.0
    second, first = np.partition(similarities, -2)[-2:]
    return float(first - second)
