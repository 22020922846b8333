"""The paper's three-view prototype bank, and the ways of updating it that the paper compares.

The paper gives neither the views' weights nor the optimiser's settings. The weights here are fixed, and
the temperature is that of its equation 9.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gridlore.callbacks import Progress
from gridlore.continual.behaviour import indicators
from gridlore.continual.encoder import Encoder, Vectors
from gridlore.continual.ngrams import character_features, weigh_by_rarity
from gridlore.continual.span import Span
from gridlore.continual.vectors import unit
from gridlore.detector.constrained_update import Constraints, Lesson, View, constrained_update

_WEIGHTS = [share / 0.12 for share in (0.5, 0.35, 0.15)]  # semantic, character and behaviour
_CONSTRAINED = Constraints(steps=30, learning_rate=1e-3)
_UNCONSTRAINED = replace(_CONSTRAINED, consistency=0, topology=0)


@dataclass(frozen=True)
class Item:
    """A text about the record in ``row``, with the behaviour terms that it states."""

    row: int
    text: str
    terms: Collection[str]


@dataclass(frozen=True)
class Method:
    """How inserted prototypes start, and what is learned afterwards. With no constraints, nothing is."""

    random: bool = False
    constraints: Constraints | None = None
    replay: bool = True
    anchor: bool = False


METHODS = {
    "random insertion": Method(random=True),
    "random-init fine-tune, no hard anchor": Method(True, _UNCONSTRAINED, replay=False),
    "random-init replay, no hard anchor": Method(True, _UNCONSTRAINED),
    "source initialisation": Method(),
    "source-init + replay": Method(False, _UNCONSTRAINED),
    "joint retraining, no hard anchor": Method(False, replace(_UNCONSTRAINED, steps=100)),
    "source-init + constrained update": Method(False, _CONSTRAINED, anchor=True),
}


class Transition:
    """A bank just after its new records were inserted, with examples to learn from and queries to answer.

    Args:
        sources: Each record's text in the order of the rows.
        examples: As many for each record, so that replay is balanced.
    """

    def __init__(
        self,
        sources: Sequence[Item],
        examples: Sequence[Item],
        queries: Sequence[Item],
        inserted: NDArray[np.bool_],
        encoder: Encoder,
        progress: Progress | None = None,
    ) -> None:
        self.inserted = inserted
        self.answers = np.array([query.row for query in queries])
        self._labels = np.array([example.row for example in examples])
        items = [*sources, *examples, *queries]
        characters = character_features([item.text for item in items])
        own = weigh_by_rarity(characters[: len(sources)], characters[: len(sources)])
        span = Span(own)
        views = (
            encoder.plain.embed([item.text for item in items], progress),
            np.vstack([span.prototypes, span.locate((characters[len(sources) :] @ own.T).toarray())]),
            unit(indicators([item.terms for item in items])),
        )
        cuts = [len(sources), len(sources) + len(examples)]
        self._prototypes, self._examples, self._queries = zip(
            *(np.split(view, cuts) for view in views), strict=True
        )

    def predict(self, method: Method, seed: int) -> NDArray[np.intp]:
        """Return the row that comes first for each query, after an update by this method."""
        prototypes, weights = [view.copy() for view in self._prototypes], _WEIGHTS
        if method.random:
            generator = np.random.default_rng(seed)
            for view in prototypes:
                view[self.inserted] = unit(generator.standard_normal(view[self.inserted].shape, np.float32))
        if method.constraints:
            replayed = ~self.inserted[self._labels]
            teacher = _logits(self._examples, self._prototypes, weights)[replayed]
            teacher[:, self.inserted] = -np.inf
            used = ~replayed | method.replay
            views = [View(x[used], p, w) for x, p, w in zip(self._examples, prototypes, weights, strict=True)]
            lesson = Lesson(self._labels[used], replayed[used], teacher)
            prototypes, weights = constrained_update(
                views, ~self.inserted & method.anchor, lesson, method.constraints, seed
            )
        return _logits(self._queries, prototypes, weights).argmax(axis=1)


def _logits(texts: Sequence[Vectors], prototypes: Sequence[Vectors], weights: Sequence[float]) -> Vectors:
    views = zip(texts, prototypes, weights, strict=True)
    return np.sum([weight * (rows @ bank.T) for rows, bank, weight in views], axis=0)
