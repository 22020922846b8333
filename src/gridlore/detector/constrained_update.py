"""The constrained prototype-bank update: equations 17 and 18 of the K-TRACE-CP paper.

Examples are fixed embeddings, seen through one or more views. Only the prototypes that are not anchored,
and one calibration weight for each view, can learn. The paper restores anchored prototypes after every
step; here they are never given to the optimiser, which comes to the same and costs less.

The gradient is written out, because importing torch takes several times as long as a detector's whole update.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]


@dataclass(frozen=True)
class View:
    """One representation of the examples and the records.

    Attributes:
        examples: Unit vectors, shape (examples, width).
        prototypes: The whole new bank just after source initialisation, shape (records, width).
        weight: What a cosine in this view is multiplied by to make a logit: 1 / temperature.
        lengths: A further fixed factor for each record, where prototypes are not all of one length.
    """

    examples: Matrix
    prototypes: Matrix
    weight: float
    lengths: Matrix | None = None


@dataclass(frozen=True)
class Lesson:
    """What an update learns from.

    Attributes:
        labels: Each example's row in the new bank, shape (examples,).
        replayed: Whether each example is replayed from the old version. The others are new.
        teacher: The old model's logits for the replayed examples in their order, in the new bank's
            columns, shape (replayed, records). A record that the old model did not have is ``-inf``.
        offsets: Logits from any part of the model that does not learn, shape (examples, records).
    """

    labels: NDArray[np.int64]
    replayed: NDArray[np.bool_]
    teacher: Matrix
    offsets: Matrix | None = None


@dataclass(frozen=True)
class Constraints:
    """The weights of equation 17, as published, and the optimiser's settings, which are not published."""

    consistency: float = 0.7
    topology: float = 0.35
    steps: int = 60
    learning_rate: float = 3e-3
    batch_size: int = 128
    calibrate: bool = True
    """Whether the views' weights learn too."""


def balanced_sample(labels: NDArray[np.int64], per_label: int, seed: int = 0) -> NDArray[np.intp]:
    """Return the positions of up to ``per_label`` examples of each label: the balanced replay set."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    order = shuffled[np.argsort(labels[shuffled], kind="stable")]
    place_in_label = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    return np.sort(order[place_in_label < per_label])


def constrained_update(
    views: Sequence[View],
    anchored: NDArray[np.bool_],
    lesson: Lesson,
    constraints: Constraints = Constraints(),
    seed: int = 0,
) -> tuple[list[Matrix], list[float]]:
    """Minimise equation 17. Return each view's prototypes and each view's weight.

    Anchored prototypes come back bit for bit as they were given; the others as unit vectors.
    """
    objective = Objective(views, anchored, lesson, constraints)
    free = [start.copy() for start in objective.starts]
    log_weights = np.log([view.weight for view in views], dtype=np.float32)
    learning = [*free, log_weights] if constraints.calibrate else free
    moments = [np.zeros((2, *values.shape), np.float32) for values in learning]
    generator = np.random.default_rng(seed)

    def draw(count: int) -> NDArray[np.int64]:
        return generator.choice(count, min(count, constraints.batch_size), replace=False)

    for step in range(constraints.steps):
        gradients = objective.gradients(
            free, log_weights, draw(len(objective.new)), draw(len(objective.replayed))
        )
        # Adam's steps do not shrink near the minimum, so at a fixed rate the result would jitter around it.
        rate = constraints.learning_rate * (1 - step / constraints.steps)
        for values, gradient, state in zip(learning, gradients, moments, strict=False):
            values -= rate * _adam_direction(gradient, state, step + 1)

    prototypes = [view.prototypes.copy() for view in views]
    for matrix, learned in zip(prototypes, free, strict=True):
        matrix[~anchored] = learned / _lengths(learned)
    return prototypes, np.exp(log_weights).tolist()


class Objective:
    """Equation 17 as a function of the free prototypes and the logarithms of the views' weights.

    It is the cross-entropy on new and on replayed examples, KL(teacher || student) on the replayed ones, and
    the squared Frobenius distance of each view's cosine matrix from where it started (equation 18).

    Attributes:
        starts: Each view's free prototypes at the start, as unit vectors.
        new, replayed: The positions of those examples.
    """

    def __init__(
        self, views: Sequence[View], anchored: NDArray[np.bool_], lesson: Lesson, constraints: Constraints
    ) -> None:
        self._views, self._free, self._lesson, self._constraints = views, ~anchored, lesson, constraints
        self.new, self.replayed = np.flatnonzero(~lesson.replayed), np.flatnonzero(lesson.replayed)
        units = [view.prototypes / _lengths(view.prototypes) for view in views]
        self.starts = [unit[~anchored] for unit in units]
        self._anchors = [unit[anchored] for unit in units]
        self._cosines = [view.examples @ unit.T for view, unit in zip(views, units, strict=True)]

    def gradients(
        self, free: list[Matrix], log_weights: Matrix, new: NDArray[np.int64], replayed: NDArray[np.int64]
    ) -> list[Matrix]:
        """Return the gradient of each of ``free``, then of the weights, on one batch of each kind."""
        rows = np.concatenate([self.new[new], self.replayed[replayed]])
        units = [prototypes / _lengths(prototypes) for prototypes in free]
        factors, parts = [], []
        for view, unit, cosines, weight in zip(
            self._views, units, self._cosines, np.exp(log_weights), strict=True
        ):
            factors.append(weight if view.lengths is None else weight * view.lengths)
            batch = cosines[rows]
            batch[:, self._free] = view.examples[rows] @ unit.T
            parts.append(factors[-1] * batch)
        by_logit = self._by_logit(np.sum(parts, axis=0), rows, replayed)

        gradients = []
        for number, (view, unit) in enumerate(zip(self._views, units, strict=True)):
            by_unit = (by_logit * factors[number])[:, self._free].T @ view.examples[rows]
            by_unit += self._constraints.topology * self._by_topology(number, unit)
            along = np.sum(by_unit * unit, axis=1, keepdims=True)
            gradients.append((by_unit - along * unit) / _lengths(free[number]))
        return [*gradients, np.array([np.sum(by_logit * part) for part in parts])]

    def _by_logit(self, logits: Matrix, rows: NDArray[np.intp], replayed: NDArray[np.int64]) -> Matrix:
        """The last of ``rows`` are the ``replayed`` ones. A record that the teacher lacks has no mass."""
        lesson, split = self._lesson, len(rows) - len(replayed)
        student = _softmax(logits if lesson.offsets is None else logits + lesson.offsets[rows])
        gradient = student.copy()
        gradient[np.arange(len(rows)), lesson.labels[rows]] -= 1
        gradient[split:] += self._constraints.consistency * (
            student[split:] - _softmax(lesson.teacher[replayed])
        )
        gradient[:split] /= max(split, 1)
        gradient[split:] /= max(len(replayed), 1)
        return gradient

    def _by_topology(self, view: int, unit: Matrix) -> Matrix:
        start, anchors = self.starts[view], self._anchors[view]
        return 4 * ((unit @ unit.T - start @ start.T) @ unit + (unit - start) @ anchors.T @ anchors)


def _adam_direction(gradient: Matrix, moments: Matrix, count: int) -> Matrix:
    """Update the running means of the gradient and its square in place, at Adam's usual rates."""
    moments[0] += 0.1 * (gradient - moments[0])
    moments[1] += 0.001 * (gradient**2 - moments[1])
    direction: Matrix = moments[0] / (1 - 0.9**count) / (np.sqrt(moments[1] / (1 - 0.999**count)) + 1e-8)
    return direction


def _lengths(rows: Matrix) -> Matrix:
    lengths: Matrix = np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    return lengths


def _softmax(logits: Matrix) -> Matrix:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True, initial=-np.inf))
    shares: Matrix = powers / powers.sum(axis=1, keepdims=True)
    return shares
