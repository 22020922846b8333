"""Searching a bank version, through an index that the store keeps as a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gridlore.callbacks import Notice, Progress
from gridlore.continual.encoder import Encoder, open_encoder, revision_of
from gridlore.continual.index import FORMAT, Index
from gridlore.continual.ranking import rank_logits
from gridlore.continual.text import anonymous
from gridlore.continual.vectors import softmax
from gridlore.errors import InputError, StoreError
from gridlore.store import Model, Store, Version, check_name

TASK = "index"
MAX_QUERY_CHARACTERS = 10_000

_QUERIES_AT_ONCE = 2048
_NAMED_BONUS = 50.0


@dataclass(frozen=True)
class Hit:
    """A record, as an answer to a query.

    Attributes:
        score: Its share of the belief that is spread over the bank, from 0 to 1. Some record comes
            first even for a text about nothing in the bank.
    """

    key: str
    score: float
    name: str
    family: str
    identity: str
    digest: str
    source: dict[str, Any]


class Searcher:
    """An index and its encoder, ready for any number of queries."""

    def __init__(self, index: Index, encoder: Encoder) -> None:
        self.index = index
        self._encoder = encoder
        self._rows = {key.casefold(): row for row, key in enumerate(index.keys)}

    def search(self, query: str, top: int = 5) -> list[Hit]:
        """Return the ``top`` records for a text, best first. A text that is a key finds that record."""
        return next(self.search_many([query], top))

    def search_many(self, queries: Sequence[str], top: int = 5) -> Iterator[list[Hit]]:
        """Yield the hits of each query in turn. Nothing about a query is stored or sent anywhere."""
        if top < 1:
            raise InputError(f"Cannot list {top} hits. Ask for 1 or more.")
        for number, query in enumerate(queries, 1):
            check_query(query, f"Query {number}")
        for start in range(0, len(queries), _QUERIES_AT_ONCE):
            yield from self._rank(queries[start : start + _QUERIES_AT_ONCE], top)

    def _rank(self, queries: Sequence[str], top: int) -> Iterator[list[Hit]]:
        texts = [anonymous(query) or query for query in queries]
        vectors = self._encoder.encode(texts)
        logits = rank_logits(self.index, texts, vectors)
        for row, text in zip(logits, texts, strict=True):
            if text.casefold() in self._rows:
                row[self._rows[text.casefold()]] += _NAMED_BONUS
        entries = self.index.sources.entries
        orders = np.argsort(-logits, axis=1, kind="stable")[:, :top]
        for order, scores in zip(orders, softmax(logits), strict=True):
            yield [Hit(score=float(f"{scores[row]:.5g}"), **entries[row]) for row in order]


def check_query(query: str, place: str = "The query") -> None:
    """Refuse a query that is blank, too long, or not text."""
    if not query.strip():
        raise InputError(f"{place} is empty. Give some words to search for.")
    if len(query) > MAX_QUERY_CHARACTERS:
        raise InputError(f"{place} is over {MAX_QUERY_CHARACTERS:,} characters. Search a sentence at a time.")
    try:
        query.encode()
    except UnicodeEncodeError:
        raise InputError(f"{place} is not valid text. Set the terminal to UTF-8, or use --queries.") from None


def open_search(
    store: Store,
    bank: str,
    *,
    model: str | None = None,
    encoder: Path | None = None,
    progress: Progress | None = None,
    notify: Notice | None = None,
) -> Searcher:
    """Return a searcher for ``bank@version``. Its index is built and stored on first use.

    Args:
        model: The index to use. The default is the newest of this version that was not turned down.
        encoder: A sentence-transformers folder. The default is MiniLM, which is downloaded once.
        notify: Told before a download or a first indexing.
    """
    version = store.version(bank)
    found = _named_index(store, model, version) if model else _newest_index(store, version, encoder)
    if found:
        index = Index.from_bytes(store.artefact(found))
        return Searcher(index, open_encoder(encoder, index.encoder, notify))
    if notify:
        notify(f"Indexing {version}, once. If this is interrupted, it goes on from where it stopped.")
    index, opened = _build(store, version, encoder, 0, progress, notify)
    name = index_name(version.bank)
    try:
        # A search must not change which model a name stands for, once it stands for one.
        _keep(store, name, index, version, 0, current=all(held.name != name for held in store.models()))
    except StoreError as error:
        if notify:
            notify(f"The index was not kept, so the next search builds it again. {error}")
    return Searcher(index, opened)


def index_bank(
    store: Store,
    bank: str,
    name: str | None = None,
    *,
    encoder: Path | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    notify: Notice | None = None,
) -> Model:
    """Build an index of ``bank@version`` from nothing, and store it as the current model ``name``."""
    version = store.version(bank)
    name = name or index_name(version.bank)
    check_name(name, "model's name")
    if any(held.name == name and not is_index(held) for held in store.models()):
        raise InputError(f"The model {name} is not an index. Choose another name with --model.")
    index, _ = _build(store, version, encoder, seed, progress, notify)
    return _keep(store, name, index, version, seed, current=True)


def index_name(bank: str) -> str:
    """Return what a bank's index is called unless it is given a name."""
    return f"{bank[:94]}-index"


def is_index(model: Model) -> bool:
    return model.lineage.get("task") == TASK


def index_lineage(index: Index, seed: int) -> dict[str, Any]:
    """Return what made an index, beside its bank version."""
    from gridlore.detector.source_code import code_digest

    return {
        "task": TASK,
        "format": FORMAT,
        "encoder": index.encoder,
        "seed": seed,
        "code": code_digest(),
    }


def _build(
    store: Store,
    version: Version,
    folder: Path | None,
    seed: int,
    progress: Progress | None,
    notify: Notice | None,
) -> tuple[Index, Encoder]:
    from gridlore.compiler.attack import creation_dates
    from gridlore.continual.building import build_index

    encoder = open_encoder(folder, notify=notify)
    records, examples = store.records(version), store.examples(version)
    created = creation_dates(store.sources(version))
    return build_index(records, examples, encoder, created=created, seed=seed, progress=progress), encoder


def _keep(store: Store, name: str, index: Index, version: Version, seed: int, current: bool) -> Model:
    lineage = index_lineage(index, seed)
    return store.add_model(name, index.to_bytes(), banks=[version], lineage=lineage, current=current)


def _newest_index(store: Store, version: Version, encoder: Path | None) -> Model | None:
    revision = revision_of(encoder) if encoder else None
    usable = [
        model
        for model in store.models()
        if _indexes(model, version)
        and model.lineage["format"] == FORMAT
        and revision in (None, model.lineage["encoder"])
        and (model.promoted or model.parent is None)
    ]
    return usable[-1] if usable else None


def _named_index(store: Store, name: str, version: Version) -> Model:
    model = store.model(name)
    if not _indexes(model, version):
        raise InputError(f"{model} is not an index of {version}. `gridlore models` lists each model's banks.")
    return model


def _indexes(model: Model, version: Version) -> bool:
    return is_index(model) and model.banks == [version.cite()]
