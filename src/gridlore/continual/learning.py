"""Learning what tells a bank's records apart, from its passages."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gridlore.continual.bridges import Bridges, stressed
from gridlore.continual.corpus import Corpus, Role
from gridlore.continual.encoder import Vectors
from gridlore.continual.index import Prototypes, Whitening
from gridlore.continual.ngrams import BUCKETS, WIDTH, Terms, commonest_columns, holders_of, unit_rows, widened
from gridlore.continual.vectors import softmax, unit

SMALLEST_WEIGHT = 0.05
"""A lexical weight under this is dropped. It would add a few thousandths to a logit."""

_EPOCHS = 3
_SEMANTIC_RATE, _WORD_RATE, _CHARACTER_RATE = 0.2, 2.5, 1.1  # for each passage, not for a batch's mean
_SOURCE_LENGTH = 12.0
_MOST_WEIGHTS = 48_000_000  # bounds the dense lexical matrix, at 192 MB
_BRIDGE_LENGTH, _BRIDGE_RATE = 15.0, 0.3
_MOST_STEMS, _FEWEST_HOLDERS, _RIDGE = 3000, 3, 0.2


@dataclass(frozen=True)
class Passages:
    """A corpus, seen through the two views that learn."""

    corpus: Corpus
    semantic: Vectors
    terms: Terms

    @property
    def prior(self) -> Vectors:
        """Each record's share of the passages, as a logit.

        It is added while learning and nowhere else, so that what is learned is what a record's texts
        are like and not how many it has.
        """
        return np.log(np.maximum(self.corpus.counts(), 1), dtype=np.float32)


def fit_whitening(corpus: Corpus, vectors: Vectors) -> Whitening:
    """Return the map that shrinks the directions in which one record's passages differ among themselves.

    Those carry style rather than meaning. A small bank cannot show them, so its map stays near the identity.
    """
    means = corpus.summing() @ vectors / corpus.counts()[:, None].astype(np.float32)
    scatter = vectors - means[corpus.labels]
    variances, axes = np.linalg.eigh(scatter.T @ scatter / len(corpus))
    floor = max(variances.mean(), 1e-6) * (1 + 2000 / len(corpus))
    centre = vectors.sum(axis=0) / (len(corpus) + 50)
    return Whitening(centre, (axes / np.sqrt(variances + floor)).astype(np.float32))


def source_initialised(passages: Passages) -> Prototypes:
    """Return prototypes that have learned nothing yet: each points at the middle of its own passages."""
    semantic = _SOURCE_LENGTH * unit(passages.corpus.summing() @ passages.semantic)
    return Prototypes(sparse.csr_array((len(semantic), WIDTH), dtype=np.float32), semantic)


def fit_prototypes(
    passages: Passages,
    start: Prototypes,
    free: NDArray[np.bool_],
    seed: int = 0,
    spelt: Vectors | None = None,
) -> Prototypes:
    """Return ``start`` with its ``free`` prototypes fitted by softmax regression, and no other changed.

    Args:
        spelt: The lexical logits of ``start`` for each passage, unless it has no lexical weights yet.
    """
    labels, rows, prior = passages.corpus.labels, np.flatnonzero(free), passages.prior
    columns = commonest_columns(passages.terms.lexical, _MOST_WEIGHTS // len(rows))
    features = passages.terms.lexical[:, columns]
    rates = _lexical_rates(holders_of(features)[: len(columns)], columns < BUCKETS, len(labels))[:, None]
    gained = np.zeros((len(columns), len(rows)), np.float32)
    semantic = start.semantic.copy()

    for batch, pace in _steps(len(labels), seed):
        vectors, narrow = passages.semantic[batch], features[batch]
        logits = vectors @ semantic.T
        logits += prior if spelt is None else prior + spelt[batch]
        logits[:, rows] += narrow @ gained
        errors = pace * _errors(logits, labels[batch])[:, rows]
        semantic[rows] -= _SEMANTIC_RATE * errors.T @ vectors
        used = np.flatnonzero(np.bincount(narrow.indices))
        gained[used] -= rates[used] * (narrow[:, used].T @ errors)
    lexical = start.lexical[rows] + widened(gained.T, columns, SMALLEST_WEIGHT)
    return start.replacing(rows, Prototypes(lexical, semantic[rows]))


def _lexical_rates(holders: NDArray[np.intp], of_words: NDArray[np.bool_], passages: int) -> Vectors:
    """A rare feature is seen in few steps and says more, so it takes longer ones."""
    rarity = np.log((passages + 1) / holders)
    rarity /= np.average(rarity, weights=holders)
    return np.where(of_words, _WORD_RATE * rarity, _CHARACTER_RATE * rarity**2).astype(np.float32)


def fit_bridges(passages: Passages, descriptions: Vectors, seed: int = 0) -> Bridges:
    """Return the maps from these passages to their records' ``descriptions``, in the semantic view."""
    labels, prior = passages.corpus.labels, passages.prior
    semantic = _BRIDGE_LENGTH * np.eye(descriptions.shape[1], dtype=np.float32)
    for batch, pace in _steps(len(labels), seed):
        vectors = passages.semantic[batch]
        errors = _errors(vectors @ semantic @ descriptions.T + prior, labels[batch])
        semantic -= pace * _BRIDGE_RATE * vectors.T @ (errors @ descriptions)
    return Bridges(semantic, *_fit_meanings(passages, descriptions))


def _fit_meanings(passages: Passages, descriptions: Vectors) -> tuple[NDArray[np.int64], Vectors]:
    """Ridge regression from the commoner stems. Examples and rare records weigh most."""
    corpus, terms = passages.corpus, passages.terms
    stems = commonest_columns(terms.stems, _MOST_STEMS, _FEWEST_HOLDERS)
    rarity = np.log((len(corpus) + 1) / holders_of(terms.stems)[stems], dtype=np.float32)
    features = unit_rows(stressed(terms)[:, stems] @ sparse.diags_array(rarity))
    weights = np.where(corpus.roles == Role.EXAMPLE, 1, 0.3) / np.sqrt(corpus.counts()[corpus.labels])
    weighed = features.T @ sparse.diags_array(weights.astype(np.float32))
    gram = (weighed @ features).toarray() + _RIDGE * np.eye(len(stems), dtype=np.float32)
    meanings = np.linalg.solve(gram, weighed @ descriptions[corpus.labels])
    return stems.astype(np.int64), (rarity[:, None] * meanings).astype(np.float32)


def _steps(passages: int, seed: int) -> Iterator[tuple[NDArray[np.int64], float]]:
    """Yield each batch, and the share of the learning rate that is left for it."""
    generator = np.random.default_rng(seed)
    for epoch in range(_EPOCHS):
        for batch in np.array_split(generator.permutation(passages), max(min(40, passages), passages // 512)):
            yield batch, 1 - epoch / _EPOCHS


def _errors(logits: Vectors, labels: NDArray[np.int64]) -> Vectors:
    """Return the gradient of the cross-entropy with respect to the logits."""
    errors = softmax(logits)
    errors[np.arange(len(labels)), labels] -= 1
    return errors
