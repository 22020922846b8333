"""How often each record's passages hold each word, and what that says of a text. Nothing here is learned."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gridlore.continual.encoder import Vectors
from gridlore.continual.ngrams import WIDTH, Terms, divide_rows, with_values

_UNSEEN_PASSAGES = 10  # A record with few passages has not shown much, so it is given these as well.
_RECORD_SHARE = 0.3  # of a passage's words, against those that any passage may hold


@dataclass(frozen=True)
class Tallies:
    """Counts of passages. Each matrix has the shape (records, WIDTH).

    Attributes:
        passages: How many each record has.
        stems: How many of those hold each stem, and ``pairs`` each pair of stems.
        described: The stems of its name and description alone, and ``named`` those of its name.
    """

    passages: NDArray[np.int64]
    stems: sparse.csr_array
    pairs: sparse.csr_array
    described: sparse.csr_array
    named: sparse.csr_array

    def matches(self, terms: Terms) -> list[Vectors]:
        """Return several measures of how each text's words fit each record. Shapes (texts, records)."""
        tables = self._by_term
        rare = self._by_rarity(terms.stems)
        asked = (
            (_damped(terms.stems), "stem odds"),
            (_damped(terms.pairs), "pair odds"),
            (_damped(terms.leads), "stem odds"),
            (terms.stems, "name"),
            (terms.leads, "name"),
            (rare, "described"),
            (rare, "seen"),
        )
        telling = ((terms.stems, "stem shares"), (terms.pairs, "pair shares"))
        return [
            *((held @ tables[name]).toarray() for held, name in asked),
            *(np.sqrt((held @ tables[name]).toarray()) for held, name in telling),
        ]

    @cached_property
    def _by_term(self) -> dict[str, sparse.csr_array]:
        tables = {
            "stem odds": self._log_odds(self.stems),
            "pair odds": self._log_odds(self.pairs),
            "stem shares": _squared_shares(self.stems),
            "pair shares": _squared_shares(self.pairs),
            "name": self._by_rarity(self.named),
            "described": with_values(self.described, np.ones(self.described.nnz)),
            "seen": with_values(self.stems, np.ones(self.stems.nnz)),
        }
        return {name: table.T.tocsr() for name, table in tables.items()}

    @cached_property
    def _stem_totals(self) -> NDArray[np.float64]:
        return _totals(self.stems)

    def _by_rarity(self, stems: sparse.csr_array) -> sparse.csr_array:
        """Return rows that add up to one, in which a rare stem has the larger part."""
        rarity = np.log((self.passages.sum() + 2) / (self._stem_totals[stems.indices] + 1))
        weighed = with_values(stems, rarity)
        return divide_rows(weighed, weighed.sum(axis=1))

    def _log_odds(self, counts: sparse.csr_array) -> sparse.csr_array:
        """Return how much likelier each term is in a record's passages than in the bank's, as naive Bayes."""
        within = divide_rows(counts, self.passages + _UNSEEN_PASSAGES).data
        overall = (_totals(counts)[counts.indices] + 0.5) / self.passages.sum()
        return with_values(counts, np.log1p(_RECORD_SHARE * within / overall))


def _totals(counts: sparse.csr_array) -> NDArray[np.float64]:
    return np.bincount(counts.indices, counts.data, WIDTH).astype(np.float64)


def _squared_shares(counts: sparse.csr_array) -> sparse.csr_array:
    """Squared, so that one term that is all a record's own outweighs many that it shares."""
    return with_values(counts, (counts.data / (_totals(counts)[counts.indices] + 2)) ** 2)


def _damped(held: sparse.csr_array) -> sparse.csr_array:
    """The words of a long text repeat one another, so its evidence grows with the root of its length."""
    return divide_rows(held, 5 * np.sqrt(held.sum(axis=1) + 1))
