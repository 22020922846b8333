"""The lexical view: words, word pairs and character 4-grams, hashed so that no vocabulary is kept.

scikit-learn's HashingVectorizer does this job, but importing it takes most of the time that a whole
search is allowed.
"""

import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

BUCKETS = 2**18
"""Words and pairs take the first BUCKETS columns, and character n-grams as many again."""
WIDTH = 2 * BUCKETS

_STEM = re.compile(r"(\w{1,5})\w*")  # "encrypts" and "encryption" meet, and the n-grams tell them apart
_GRAM = 4
_LEAD = 8  # words

Numbers = NDArray[np.integer]


@dataclass(frozen=True)
class Terms:
    """What some texts hold. Each matrix has the shape (texts, WIDTH).

    Attributes:
        stems: One for each stem of a word. It and ``pairs`` each have all the columns to themselves.
        leads: The same stems, weighing less the later they stand. A sentence says first what it is about.
        characters: Unit rows, of the character n-grams inside the words.
    """

    stems: sparse.csr_array
    leads: sparse.csr_array
    pairs: sparse.csr_array
    characters: sparse.csr_array

    @cached_property
    def words(self) -> sparse.csr_array:
        """Unit rows, of the stems and the pairs together."""
        both = (self.stems + self.pairs).tocoo()
        return _unit_marks(_marks(both.row, both.col % BUCKETS, both.shape[0]))

    @cached_property
    def lexical(self) -> sparse.csr_array:
        """The lexical view."""
        return self.words + self.characters

    def take(self, rows: NDArray[np.intp]) -> "Terms":
        return Terms(self.stems[rows], self.leads[rows], self.pairs[rows], self.characters[rows])


def read_terms(texts: Sequence[str]) -> Terms:
    """Return the terms of some texts. No text affects another's."""
    stems, numbers, rows = _numbered([_STEM.findall(text.lower()) for text in texts])
    columns = _buckets(stems)[numbers]
    places = np.arange(len(rows)) - np.searchsorted(rows, rows)
    leads = _summed(np.exp(-places / _LEAD, dtype=np.float32), rows, columns, len(texts))
    leads.data = np.minimum(leads.data, 1)

    joined = np.flatnonzero(places > 0)
    codes, which = np.unique(numbers[joined - 1] * len(stems) + numbers[joined], return_inverse=True)
    pairs = _buckets(f"{stems[code // len(stems)]} {stems[code % len(stems)]}" for code in codes.tolist())
    return Terms(
        stems=_marks(rows, columns, len(texts)),
        leads=leads,
        pairs=_marks(rows[joined], pairs[which], len(texts)),
        characters=character_features(texts),
    )


def character_features(texts: Sequence[str]) -> sparse.csr_array:
    """Return a unit row for each text, of the character n-grams inside its words."""
    words, numbers, rows = _numbered([text.lower().split() for text in texts])
    grams, which, holders = _numbered([_grams(f" {word} ") for word in words])
    held = _marks(holders, BUCKETS + _buckets(grams)[which] % BUCKETS, len(words))[numbers]
    return _unit_marks(_marks(np.repeat(rows, np.diff(held.indptr)), held.indices, len(texts)))


def unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """Return the matrix with each row at length one. An empty row stays empty."""
    return divide_rows(matrix, np.sqrt(matrix.power(2).sum(axis=1)))


def divide_rows(matrix: sparse.csr_array, divisors: NDArray[np.number]) -> sparse.csr_array:
    """Return the matrix with each row divided by its own number. An empty row may have zero."""
    spread = np.repeat(np.maximum(divisors, 1e-9), np.diff(matrix.indptr))
    return with_values(matrix, matrix.data / spread)


def with_values(matrix: sparse.csr_array, values: NDArray[np.number]) -> sparse.csr_array:
    """Return a matrix that has other values in the same places."""
    places = matrix.indices.copy(), matrix.indptr.copy()  # scipy sorts them in place when it sees fit
    return sparse.csr_array((values.astype(np.float32), *places), shape=matrix.shape)


def holders_of(matrix: sparse.csr_array) -> NDArray[np.intp]:
    """Return how many rows hold each column."""
    return np.bincount(matrix.indices, minlength=WIDTH)


def commonest_columns(matrix: sparse.csr_array, limit: int, fewest: int = 1) -> NDArray[np.intp]:
    """Return, in order, up to ``limit`` columns that at least ``fewest`` rows hold."""
    holders = holders_of(matrix)
    held = np.flatnonzero(holders >= fewest)
    return np.sort(held[np.argsort(-holders[held], kind="stable")[:limit]])


def weigh_by_rarity(prototypes: sparse.csr_array, documents: sparse.csr_array) -> sparse.csr_array:
    """Return unit prototypes in which a feature counts for more the fewer ``documents`` hold it."""
    rarity = np.log((documents.shape[0] + 1) / (holders_of(documents)[prototypes.indices] + 0.5))
    return unit_rows(with_values(prototypes, prototypes.data * rarity**1.5))


def widened(dense: NDArray[np.float32], columns: Numbers, floor: float) -> sparse.csr_array:
    """Spread dense rows over these ``columns``, leaving out every entry whose size is under ``floor``."""
    rows, places = np.nonzero(np.abs(dense) >= floor)
    return sparse.csr_array((dense[rows, places], (rows, columns[places])), shape=(len(dense), WIDTH))


def _numbered(rows: list[list[str]]) -> tuple[list[str], Numbers, Numbers]:
    """Return the distinct terms, so that each is hashed once, and each occurrence's term and row."""
    occurrences = list(chain.from_iterable(rows))
    numbers = {term: number for number, term in enumerate(dict.fromkeys(occurrences))}
    found = np.fromiter(map(numbers.__getitem__, occurrences), np.int64, len(occurrences))
    return list(numbers), found, np.repeat(np.arange(len(rows), dtype=np.int32), [len(row) for row in rows])


def _buckets(terms: Iterable[str]) -> Numbers:
    return np.array([zlib.crc32(term.encode()) % WIDTH for term in terms], np.int32)


def _grams(word: str) -> list[str]:
    return [word[at : at + _GRAM] for at in range(max(1, len(word) - _GRAM + 1))]


def _summed(values: NDArray[np.float32], rows: Numbers, columns: Numbers, height: int) -> sparse.csr_array:
    return sparse.csr_array((values, (rows, columns)), shape=(height, WIDTH))


def _marks(rows: Numbers, columns: Numbers, height: int) -> sparse.csr_array:
    marks = _summed(np.ones(len(rows), np.float32), rows, columns, height)
    marks.data[:] = 1
    return marks


def _unit_marks(marks: sparse.csr_array) -> sparse.csr_array:
    return divide_rows(marks, np.sqrt(np.diff(marks.indptr)))
