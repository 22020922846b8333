"""The later-procedures protocol: learn from one release's examples, and be asked for the next one's."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridlore.benchmark.retrieval import baselines
from gridlore.benchmark.retrieval.releases import Query, Releases, later_procedures
from gridlore.benchmark.retrieval.tram import read_tram
from gridlore.benchmark.statistics import Interval, wilson_interval
from gridlore.callbacks import Progress
from gridlore.compiler.attack import creation_dates
from gridlore.continual.building import build_index
from gridlore.continual.encoder import Encoder, Vectors
from gridlore.continual.index import Index
from gridlore.continual.ranking import rank_logits
from gridlore.continual.updating import update_index
from gridlore.errors import InputError
from gridlore.knowledge.release import Release


@dataclass(frozen=True)
class Score:
    """One method on one set of queries.

    Attributes:
        interval: Wilson's 95% interval of ``hit_at_1``.
        new_queries: How many of the queries are about a technique that the old release lacks.
    """

    domain: str
    old: str
    new: str
    query_set: str
    method: str
    queries: int
    hit_at_1: float
    interval: Interval
    hit_at_3: float
    new_queries: int
    new_hit_at_1: float | None


def bench_retrieval(
    releases: Releases,
    encoder: Encoder,
    domain: str = "enterprise",
    old: str = "16.1",
    new: str = "18.1",
    *,
    tram: Path | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Iterator[Score]:
    """Score each method over all the techniques of ``new``. No method sees an example that ``old`` lacks."""
    before, after = releases.get(domain, old), releases.get(domain, new)
    query_sets = {"later procedures": later_procedures(before, after)}
    if not query_sets["later procedures"]:
        raise InputError(f"{domain} {new} has no procedure example that {old} lacks. Choose other releases.")
    if tram:
        query_sets["TRAM"] = read_tram(tram, after)
    indexes = _indexes(before, after, encoder, seed, progress)
    documents = [baselines.document(record) for record in after.records]
    earlier = {record.identity for record in before.records}
    added = np.array([record.identity not in earlier for record in after.records])

    for name, queries in query_sets.items():
        texts = [query.text for query in queries]
        scores = {
            "frozen MiniLM": baselines.frozen_encoder(documents, texts, encoder, progress),
            "character TF-IDF": baselines.character_tfidf(documents, texts),
        } | {method: rank_logits(index, texts, encoder.embed(texts)) for method, index in indexes.items()}
        answers = _answers(after, queries)
        for method, matrix in scores.items():
            ranks = _ranks(matrix, answers)
            first, of_new = ranks == 1, added[answers]
            yield Score(
                domain, old, new, name, method, len(ranks),
                hit_at_1=float(first.mean()),
                interval=wilson_interval(int(first.sum()), len(first)),
                hit_at_3=float((ranks <= 3).mean()),
                new_queries=int(of_new.sum()),
                new_hit_at_1=float(first[of_new].mean()) if of_new.any() else None,
            )  # fmt: skip


def _indexes(
    before: Release, after: Release, encoder: Encoder, seed: int, progress: Progress | None
) -> dict[str, Index]:
    created = creation_dates([*after.sources, *before.sources])
    options: dict[str, Any] = {"created": created, "seed": seed, "progress": progress}
    parent = build_index(before.records, before.examples, encoder, **options)
    updated, _ = update_index(parent, after.records, before.examples, encoder, **options)
    built = build_index(after.records, before.examples, encoder, **options)
    return {"gridlore, built": built, "gridlore, updated": updated}


def _answers(release: Release, queries: list[Query]) -> NDArray[np.int64]:
    rows = {record.key: row for row, record in enumerate(release.records)}
    return np.array([rows[query.key] for query in queries])


def _ranks(scores: Vectors, answers: NDArray[np.int64]) -> NDArray[np.int64]:
    """A tie counts against the right answer."""
    return (scores >= np.take_along_axis(scores, answers[:, None], axis=1)).sum(axis=1)
