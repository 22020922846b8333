"""The texts that an index learns from: each record's name, its sentences and its procedure examples."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gridlore.continual.text import anonymous, plain, sentences
from gridlore.knowledge.record import Record
from gridlore.knowledge.release import Example


class Role(IntEnum):
    NAME = 0
    SENTENCE = 1
    EXAMPLE = 2


@dataclass(frozen=True)
class Corpus:
    """Passages of plain text, each about one record.

    Attributes:
        labels: Each passage's row among the ``records`` records.
    """

    texts: list[str]
    labels: NDArray[np.int64]
    roles: NDArray[np.int64]
    records: int

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, positions: NDArray[np.intp]) -> "Corpus":
        texts = [self.texts[position] for position in positions]
        return Corpus(texts, self.labels[positions], self.roles[positions], self.records)

    def counts(self, *roles: Role) -> NDArray[np.int64]:
        """Return how many passages each record has, in these roles or else in any."""
        return np.bincount(self.labels[np.isin(self.roles, roles or list(Role))], minlength=self.records)

    def summing(self, *roles: Role) -> sparse.csr_array:
        """Return the matrix that adds up each record's passages in these roles, shape (records, passages)."""
        chosen = np.flatnonzero(np.isin(self.roles, roles or list(Role)))
        entries = (np.ones(len(chosen), np.float32), (self.labels[chosen], chosen))
        return sparse.csr_array(entries, shape=(self.records, len(self)))


def gather(records: Sequence[Record], examples: Iterable[Example] = ()) -> Corpus:
    """Return the passages of a bank. An example of a record that is not among ``records`` is left out."""
    rows = {record.key: row for row, record in enumerate(records)}
    passages = []
    for row, record in enumerate(records):
        name = plain(record.name) or record.key
        said = sentences(record.description) or [plain(record.description) or name]
        if len(name) == 1:  # A record that is called "A" would answer to every text with that word.
            name = said[0]
        passages += [(name, row, Role.NAME), *((sentence, row, Role.SENTENCE) for sentence in said)]
    for example in examples:
        if example.key in rows and (text := anonymous(example.text)):
            passages.append((text, rows[example.key], Role.EXAMPLE))
    texts, labels, roles = zip(*passages, strict=True)
    return Corpus(list(texts), np.array(labels, np.int64), np.array(roles, np.int64), len(records))
