"""Building an index from nothing."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gridlore.callbacks import Progress
from gridlore.continual.behaviour import behaviour_terms, indicators
from gridlore.continual.corpus import Corpus, Role, gather
from gridlore.continual.encoder import Encoder, Vectors
from gridlore.continual.index import Index, Prototypes, Ranker, Sources, Wordings
from gridlore.continual.learning import (
    Passages,
    fit_bridges,
    fit_prototypes,
    fit_whitening,
    source_initialised,
)
from gridlore.continual.ngrams import Terms, read_terms, weigh_by_rarity
from gridlore.continual.novelty import bonuses, exposures
from gridlore.continual.tallies import Tallies
from gridlore.continual.vectors import unit
from gridlore.errors import InputError
from gridlore.knowledge.record import Record
from gridlore.knowledge.release import Example

# Learning compares every passage with every record. Enterprise ATT&CK has 700, and all of NERC's clauses
# are a few thousand.
MAX_RECORDS = 10_000


def build_index(
    records: Sequence[Record],
    examples: Iterable[Example],
    encoder: Encoder,
    *,
    created: Mapping[str, str] | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Index:
    """Return an index of these records. ``progress`` counts the passages as they are embedded.

    Args:
        created: When the records and examples were written, as ``compiler.attack.creation_dates`` says.
    """
    check_size(records)
    examples = list(examples)
    corpus = gather(records, examples)
    vectors = encoder.embed(corpus.texts, progress)
    whitening = fit_whitening(corpus, vectors)
    passages = Passages(corpus, whitening(vectors), read_terms(corpus.texts))
    everything = np.ones(len(records), np.bool_)
    own = np.flatnonzero(corpus.roles != Role.EXAMPLE)
    sources = read_sources(records, corpus.take(own), passages.semantic[own], passages.terms.take(own))
    exposure = exposures(records, examples, created or {})
    return Index(
        encoder=encoder.revision,
        whitening=whitening,
        sources=sources,
        wordings=count_wordings(corpus, passages.terms),
        tallies=count_terms(corpus, passages.terms),
        learned=fit_prototypes(passages, source_initialised(passages), everything, seed),
        bridges=fit_bridges(passages, sources.descriptions.semantic, seed),
        examples=corpus.counts(Role.EXAMPLE),
        exposure=exposure,
        bonus=bonuses(corpus.counts(Role.EXAMPLE), exposure),
        passages=fingerprints(records, corpus),
        studied=np.ones(len(corpus), np.bool_),
        ranker=shipped_ranker(),
    )


def check_size(records: Sequence[Record]) -> None:
    """Refuse a bank that is empty, or too large to index."""
    if not 0 < len(records) <= MAX_RECORDS:
        raise InputError(
            f"An index takes from 1 to {MAX_RECORDS:,} records, and this version has {len(records):,}. "
            "Compile another selection of the source."
        )


def read_sources(records: Sequence[Record], corpus: Corpus, semantic: Vectors, terms: Terms) -> Sources:
    """Return the views that come straight from the records, given their names and sentences."""
    names, sentences = corpus.summing(Role.NAME), corpus.summing(Role.SENTENCE)

    def lexical(summing: sparse.csr_array) -> sparse.csr_array:
        halves = [
            weigh_by_rarity((summing @ features).power(0.75), corpus.summing() @ features)
            for features in (terms.words, terms.characters)
        ]
        return halves[0] + halves[1]

    described = unit(unit(sentences @ semantic) + 0.4 * (names @ semantic))
    platforms = [record.technique.platforms if record.technique else () for record in records]
    return Sources(
        entries=[_entry(record) for record in records],
        names=Prototypes(lexical(names), names @ semantic),
        descriptions=Prototypes(lexical(sentences + 2 * names), described),
        behaviours=_contrasts(indicators([behaviour_terms(record) for record in records])),
        platforms=_contrasts(indicators(platforms)),
        parents=_parents([record.key for record in records]),
    )


def count_wordings(corpus: Corpus, terms: Terms) -> Wordings:
    """Return each record's middle in the lexical view, in which one example is enough to teach a word."""
    totals = corpus.summing() @ terms.lexical
    return Wordings(weigh_by_rarity(totals.power(0.5), totals))


def count_terms(corpus: Corpus, terms: Terms) -> Tallies:
    """Return how many of each record's passages hold each stem and each pair."""
    return Tallies(
        passages=corpus.counts(),
        stems=corpus.summing() @ terms.stems,
        pairs=corpus.summing() @ terms.pairs,
        described=corpus.summing(Role.NAME, Role.SENTENCE) @ terms.stems,
        named=corpus.summing(Role.NAME) @ terms.stems,
    )


def fingerprints(records: Sequence[Record], corpus: Corpus) -> NDArray[np.uint64]:
    """Return a number for each passage that changes with its text or its record, but not with a key."""
    pairs = (
        f"{records[row].identity}\n{text}" for row, text in zip(corpus.labels, corpus.texts, strict=True)
    )
    return np.frombuffer(b"".join(hashlib.sha256(pair.encode()).digest()[:8] for pair in pairs), "<u8")


def shipped_ranker() -> Ranker:
    """Return the ranker that ``benchmarks/fit_ranker.py`` fitted, on Enterprise ATT&CK up to 16.1."""
    weights = json.loads((files(__package__) / "ranker.json").read_bytes())
    return Ranker(**{name: np.array(values, np.float32) for name, values in weights.items()})


def _entry(record: Record) -> dict[str, Any]:
    return {
        **record.model_dump(mode="json", include={"identity", "key", "name", "family"}),
        "digest": record.digest,
        "source": record.source.model_dump(
            mode="json", include={"document", "record", "url", "sha256", "quote"}
        ),
    }


def _contrasts(rows: Vectors) -> Vectors:
    """A term that every record has tells none apart, so each row is taken from the bank's mean."""
    return unit(rows - rows.mean(axis=0))


def _parents(keys: list[str]) -> NDArray[np.int64]:
    """T1003.001 is a part of T1003, and PRC-029/R2.3.1 of PRC-029/R2."""
    rows = {key: row for row, key in enumerate(keys)}
    return np.array([rows.get(key.partition(".")[0], row) for row, key in enumerate(keys)], np.int64)
