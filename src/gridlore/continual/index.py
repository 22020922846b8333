"""A search index as one safetensors file: arrays and JSON. Nothing in it is code."""

import json
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cached_property
from typing import Any, get_type_hints

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError
from scipy import sparse

from gridlore.continual.bridges import Bridges
from gridlore.continual.encoder import Vectors
from gridlore.continual.ngrams import WIDTH
from gridlore.continual.tallies import Tallies
from gridlore.continual.vectors import unit
from gridlore.errors import StoreError

FORMAT = 2


@dataclass(frozen=True)
class Whitening:
    """The linear map from the encoder's vectors to the semantic view."""

    centre: Vectors
    matrix: Vectors

    def __call__(self, vectors: Vectors) -> Vectors:
        return unit((vectors - self.centre) @ self.matrix)


@dataclass(frozen=True)
class Wordings:
    """One row for each record in the lexical view."""

    lexical: sparse.csr_array

    def lexical_logits(self, lexical: sparse.csr_array) -> Vectors:
        """Return each text's product with each row. Shape (texts, records)."""
        return (lexical @ self._by_feature).toarray()

    @cached_property
    def _by_feature(self) -> sparse.csr_array:
        return self.lexical.T.tocsr()


@dataclass(frozen=True)
class Prototypes(Wordings):
    """One row for each record in the lexical view, and one in the semantic view."""

    semantic: Vectors

    def logits(self, semantic: Vectors, lexical: sparse.csr_array) -> Vectors:
        """Return each text's product with each prototype, over both views. Shape (texts, records)."""
        return semantic @ self.semantic.T + self.lexical_logits(lexical)

    def take(self, rows: NDArray[np.intp]) -> "Prototypes":
        return Prototypes(self.lexical[rows], self.semantic[rows])

    def replacing(self, rows: NDArray[np.intp], others: "Prototypes") -> "Prototypes":
        """Return these prototypes with ``others`` in the place of ``rows``."""
        chosen = np.arange(len(self.semantic))
        chosen[rows] = len(chosen) + np.arange(len(rows))
        lexical = sparse.vstack([self.lexical, others.lexical], format="csr")
        return Prototypes(lexical, np.vstack([self.semantic, others.semantic])).take(chosen)


@dataclass(frozen=True)
class Sources:
    """All that an index takes straight from the records. Nothing here is learned.

    Attributes:
        entries: What a hit says of each record: its ``identity``, ``key``, ``digest``, ``name``,
            ``family`` and ``source``.
        parents: The row of the record that each is a part of, or else its own.
    """

    entries: list[dict[str, Any]]
    names: Prototypes
    descriptions: Prototypes
    behaviours: Vectors
    platforms: Vectors
    parents: NDArray[np.int64]


@dataclass(frozen=True)
class Ranker:
    """A network of one hidden layer, from a record's signals for a query to its logit."""

    hidden: Vectors
    bias: Vectors
    output: Vectors

    def __call__(self, signals: Vectors) -> Vectors:
        """Take one text at a time, and work in place, so that the hidden layer stays in the cache."""
        logits = []
        for of_text in signals:
            layer = of_text @ self.hidden
            layer += self.bias
            logits.append(np.maximum(layer, 0, out=layer) @ self.output)
        return np.stack(logits)


@dataclass(frozen=True)
class Index:
    """All that is needed to rank a bank's records, beside the encoder.

    Attributes:
        encoder: The encoder's revision.
        wordings: The middle of all of each record's passages. It is counted, not learned.
        learned: The prototypes that were fitted to the passages, and that an update anchors.
        examples: How many procedure examples each record has.
        exposure: The share of the bank's examples that were written since each record was.
        bonus: The logits that each record is granted, whatever the text.
        passages: The fingerprint of each passage.
        studied: Whether the learned prototypes stand for each. An anchored one misses later passages.
    """

    encoder: str
    whitening: Whitening
    sources: Sources
    wordings: Wordings
    tallies: Tallies
    learned: Prototypes
    bridges: Bridges
    examples: NDArray[np.int64]
    exposure: Vectors
    bonus: Vectors
    passages: NDArray[np.uint64] = field(repr=False)
    studied: NDArray[np.bool_] = field(repr=False)
    ranker: Ranker = field(repr=False)

    @cached_property
    def keys(self) -> list[str]:
        return [entry["key"] for entry in self.sources.entries]

    def to_bytes(self) -> bytes:
        """Return the file. The same index always gives the same bytes."""
        return safetensors.numpy.save(_flatten(FORMAT, "format") | _flatten(self, "index"))

    @classmethod
    def from_bytes(cls, content: bytes) -> "Index":
        """Read what ``to_bytes`` wrote.

        Raises:
            StoreError: The bytes are no index, or one of another format.
        """
        try:
            tensors = safetensors.numpy.load(content)
            if (written_as := _restore(int, "format", tensors)) != FORMAT:
                raise ValueError(f"it has format {written_as}, and this gridlore reads {FORMAT}")
            return _restore(cls, "index", tensors)
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise StoreError(
                f"The model is no usable index ({error}). Run `gridlore index` again."
            ) from error


def _flatten(value: Any, name: str) -> dict[str, NDArray[Any]]:
    if isinstance(value, np.ndarray):
        return {name: np.require(value, requirements="C")}
    if isinstance(value, sparse.csr_array):
        columns, starts = value.indices.astype(np.int32), value.indptr.astype(np.int32)
        return {f"{name}.values": value.data, f"{name}.columns": columns, f"{name}.starts": starts}
    if is_dataclass(value):
        parts = (_flatten(getattr(value, part.name), f"{name}.{part.name}") for part in fields(value))
        return {path: array for part in parts for path, array in part.items()}
    return {f"{name}.json": np.frombuffer(json.dumps(value).encode(), np.uint8)}


def _restore(kind: Any, name: str, tensors: dict[str, NDArray[Any]]) -> Any:
    if name in tensors:
        return tensors[name]
    if kind is sparse.csr_array:
        values, columns, starts = (tensors[f"{name}.{part}"] for part in ("values", "columns", "starts"))
        matrix = sparse.csr_array((values, columns, starts), shape=(len(starts) - 1, WIDTH))
        matrix.check_format()  # scipy's routines trust the indices, and a store may be somebody else's
        return matrix
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(
            **{part: _restore(of, f"{name}.{part}", tensors) for part, of in get_type_hints(kind).items()}
        )
    return json.loads(tensors[f"{name}.json"].tobytes())
