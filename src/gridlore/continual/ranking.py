"""Ranking an index's records for some texts.

Prototypes learned from examples know the common records and bury those that have none. A record's own
name and description know every record a little. The ranker weighs the two for each record, by how many
examples it has and by how its relatives fare.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from gridlore.continual.encoder import Vectors
from gridlore.continual.index import Index
from gridlore.continual.ngrams import read_terms
from gridlore.continual.vectors import softmax

_PAIRS_AT_ONCE = 100_000


def rank_logits(index: Index, texts: Sequence[str], vectors: Vectors) -> Vectors:
    """Return each record's logit for each plain text, given the encoder's vectors. Shape (texts, records)."""
    size = max(1, _PAIRS_AT_ONCE // len(index.keys))
    parts = [
        index.ranker(signals(index, texts[start : start + size], vectors[start : start + size]))
        for start in range(0, len(texts), size)
    ]
    return np.concatenate(parts) + index.bonus


def signals(index: Index, texts: Sequence[str], vectors: Vectors) -> Vectors:
    """Return what the ranker sees, shape (texts, records, signals)."""
    sources = index.sources
    semantic, terms = index.whitening(vectors), read_terms(texts)
    lexical = terms.lexical
    cosines = [semantic @ view.semantic.T for view in (sources.names, sources.descriptions)]
    cosines += [view.lexical_logits(lexical) for view in (sources.names, sources.descriptions)]
    spelt = index.learned.lexical_logits(lexical)
    worded = index.wordings.lexical_logits(lexical)
    combined = 0.85 * (semantic @ index.learned.semantic.T + spelt) + 12 * worded
    matches = [*cosines, combined / 20, spelt / 10, worded]
    popularity = np.log1p(index.examples, dtype=np.float32)
    belief = softmax(np.add(combined, 0.5 * popularity, dtype=np.float32))
    columns: list[ArrayLike] = [
        *_with_gaps(matches),
        *_context(index, belief, cosines[1]),
        np.log1p([[len(text.split())] for text in texts], dtype=np.float32) / 4,
        popularity / 5,
        index.examples > 0,
        (index.examples > 0).mean(),
        np.log(len(index.keys)) / 7,
        np.log(np.minimum(index.exposure, 0.4) + 0.02),
        *_with_gaps(index.tallies.matches(terms)),
        *_with_gaps(index.bridges.matches(semantic, terms, sources.descriptions.semantic)),
    ]
    return np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=np.float32, casting="unsafe")


def _with_gaps(matches: list[Vectors]) -> list[Vectors]:
    """Return the matches, and then how far each falls short of the best record's."""
    return [*matches, *(match - match.max(axis=1, keepdims=True) for match in matches)]


def _context(index: Index, belief: Vectors, described: Vectors) -> list[Vectors]:
    """Return how well each record agrees with the records that the learned prototypes believe in.

    This carries what examples teach over to a record without any: a text that is plainly about
    obfuscation on Windows favours every record that is.
    """
    sources = index.sources
    rows = np.arange(len(sources.parents))
    members = sparse.csr_array(
        (np.ones(len(rows), np.float32), (sources.parents, rows)), shape=(len(rows),) * 2
    )
    beliefs = (belief, belief[:, sources.parents], (members @ belief.T).T[:, sources.parents])
    views = (sources.behaviours, sources.platforms, sources.descriptions.semantic)
    return [
        *(np.log(share + 1e-4) / 8 for share in beliefs),
        *(belief @ view @ view.T for view in views),
        described[:, sources.parents],
        np.log1p(members @ index.examples)[sources.parents] / 5,
        (sources.parents != rows).astype(np.float32),
        (members.sum(axis=1) > 1).astype(np.float32),
    ]
