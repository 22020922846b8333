"""Moving an index to another version of its bank, by the paper's constrained update.

The paper only inserts records. Here each record of the new version meets one of three fates:

- added, returning or wholly rewritten: its prototypes are initialised from its own passages, and learn;
- changed in a quarter of its passages or more, or the heir of a revoked record: its prototypes learn on;
- otherwise: its learned prototypes are anchored, bit for bit.

Names, descriptions, wordings and behaviour vectors are never learned, so they are always those of the
new version. A record that is revoked, deprecated or deleted leaves the index.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gridlore.callbacks import Progress
from gridlore.continual.building import (
    check_size,
    count_terms,
    count_wordings,
    fingerprints,
    read_sources,
    shipped_ranker,
)
from gridlore.continual.corpus import Corpus, Role, gather
from gridlore.continual.encoder import Encoder, Vectors
from gridlore.continual.index import Index, Prototypes
from gridlore.continual.learning import (
    SMALLEST_WEIGHT,
    Passages,
    fit_bridges,
    fit_prototypes,
    source_initialised,
)
from gridlore.continual.ngrams import read_terms
from gridlore.continual.novelty import bonuses, exposures
from gridlore.continual.ranking import rank_logits
from gridlore.continual.span import Span
from gridlore.detector.constrained_update import (
    Constraints,
    Lesson,
    View,
    balanced_sample,
    constrained_update,
)
from gridlore.knowledge.record import Record
from gridlore.knowledge.release import Example

_MOST_DRIFT = 0.25
_REPLAYED_PER_RECORD = 12
_FEWEST_UNSEEN_PROBES, _MOST_PROBES = 100, 300

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Assessment:
    """How an update went. Each accuracy is Hit@1, and none where there is nothing to ask.

    Attributes:
        before: The parent's accuracy on the probes, which are passages about the records that stay.
        retention: The new index's accuracy on the same probes.
        unseen: Whether the probes are procedure examples that neither index has learned from. A bank
            with too few of those is probed with its own passages, which is a much easier test.
        new_accuracy: The accuracy on the added records' own passages. It shows that the update took,
            and not how it will fare on other text.
        anchored: How many records kept their learned prototypes.
    """

    before: float | None
    retention: float | None
    probes: int
    unseen: bool
    new_accuracy: float | None
    anchored: int

    @property
    def forgetting(self) -> float:
        return (self.before or 0.0) - (self.retention or 0.0)


def update_index(
    parent: Index,
    records: Sequence[Record],
    examples: Iterable[Example],
    encoder: Encoder,
    *,
    heirs: Iterable[str] = (),
    created: Mapping[str, str] | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> tuple[Index, Assessment]:
    """Return an index of ``records`` that keeps what ``parent`` has learned.

    Args:
        heirs: The keys of the records that take the place of a revoked one.
        created: When the records and examples were written, as for ``build_index``.
    """
    check_size(records)
    examples = list(examples)
    corpus = gather(records, examples)
    marks = fingerprints(records, corpus)
    known = np.isin(marks, parent.passages[parent.studied])
    # A record of which no more than the name is left may now mean something else, so it starts again.
    fresh = corpus.take(np.flatnonzero(known)).counts(Role.SENTENCE, Role.EXAMPLE) == 0
    known &= ~fresh[corpus.labels]
    earlier = {entry["identity"]: row for row, entry in enumerate(parent.sources.entries)}
    origins = np.array([earlier.get(record.identity, -1) for record in records])
    added = origins < 0
    inheriting = np.isin([record.key for record in records], list(heirs))
    free = fresh | inheriting | (_drift(corpus, known, parent.examples[origins]) >= _MOST_DRIFT)

    probes, unseen = _choose_probes(corpus, np.isin(marks, parent.passages), added, seed)
    shown = np.ones(len(corpus), np.bool_)
    shown[probes] = not unseen
    taught = shown & ~known & free[corpus.labels]
    replayed = np.flatnonzero(known)[balanced_sample(corpus.labels[known], _REPLAYED_PER_RECORD, seed)]
    lesson = np.union1d(np.flatnonzero(taught), replayed)
    own = np.flatnonzero(corpus.roles != Role.EXAMPLE)

    needed = np.unique(np.concatenate([lesson, own, probes]))
    vectors = np.zeros((len(corpus), len(parent.whitening.centre)), np.float32)
    vectors[needed] = encoder.embed(corpus.take(needed).texts, progress)
    terms = read_terms(corpus.texts)
    sources = read_sources(records, corpus.take(own), parent.whitening(vectors[own]), terms.take(own))
    passages = Passages(corpus.take(lesson), parent.whitening(vectors[lesson]), terms.take(lesson))

    learned = parent.learned.take(origins)  # An added record borrows a row here, until it has its own.
    # Bridges serve any record. They are made anew only if they knew too little of the bank.
    bridged = known.mean() >= 0.5
    counts = corpus.counts(Role.EXAMPLE)
    exposure = exposures(records, examples, created or {})
    if counts.any():
        exposure[added & (counts == 0)] = 0
    child = replace(
        parent,
        sources=sources,
        wordings=count_wordings(corpus, terms),
        tallies=count_terms(corpus, terms),
        learned=_learn(learned, passages, known[lesson], fresh, free, seed) if free.any() else learned,
        bridges=parent.bridges if bridged else fit_bridges(passages, sources.descriptions.semantic, seed),
        examples=counts,
        exposure=exposure,
        bonus=bonuses(counts, exposure),
        passages=marks,
        studied=known | taught,
        ranker=shipped_ranker(),
    )
    unprompted = corpus.take(np.flatnonzero(shown)), terms.take(np.flatnonzero(shown))
    probed = replace(child, wordings=count_wordings(*unprompted), tallies=count_terms(*unprompted))
    about_added = np.flatnonzero(added[corpus.labels] & (corpus.roles != Role.NAME))
    about_added = np.random.default_rng(seed).permutation(about_added)[:_MOST_PROBES]
    return child, Assessment(
        before=_accuracy(parent, corpus, vectors, probes, origins),
        retention=_accuracy(probed, corpus, vectors, probes, np.arange(len(records))),
        probes=len(probes),
        unseen=unseen,
        new_accuracy=_accuracy(child, corpus, vectors, about_added, np.arange(len(records))),
        anchored=int((~free).sum()),
    )


def _drift(corpus: Corpus, known: Mask, examples_before: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return each record's unlearned passages and withdrawn examples, as a share of its passages."""
    unlearned = corpus.take(np.flatnonzero(~known)).counts()
    withdrawn = np.maximum(0, examples_before - corpus.counts(Role.EXAMPLE))
    return (unlearned + withdrawn) / corpus.counts()


def _choose_probes(corpus: Corpus, seen: Mask, added: Mask, seed: int) -> tuple[Rows, bool]:
    generator = np.random.default_rng(seed)
    staying = ~added[corpus.labels]
    unseen = np.flatnonzero(staying & ~seen & (corpus.roles == Role.EXAMPLE))
    # At most a third is held out, so that most are left to learn from.
    if len(unseen) // 3 >= _FEWEST_UNSEEN_PROBES:
        return generator.permutation(unseen)[: min(len(unseen) // 3, _MOST_PROBES)], True
    return generator.permutation(np.flatnonzero(staying & (corpus.roles != Role.NAME)))[:_MOST_PROBES], False


def _learn(
    before: Prototypes, passages: Passages, replayed: Mask, fresh: Mask, free: Mask, seed: int
) -> Prototypes:
    """Initialise the free prototypes from their passages, as a build would, then minimise equation 17."""
    inserted, moving = np.flatnonzero(fresh), np.flatnonzero(free)
    start = before.replacing(inserted, source_initialised(passages).take(inserted))
    prior, features = passages.prior, passages.terms.lexical
    spelt = start.lexical_logits(features)  # The costliest product here, so it is made once.
    teacher = prior + passages.semantic[replayed] @ start.semantic.T + spelt[replayed]
    teacher[:, fresh] = -np.inf

    start = fit_prototypes(passages, start, free, seed, spelt)
    spelt[:, moving] = start.take(moving).lexical_logits(features)
    offsets = np.broadcast_to(prior, spelt.shape)
    span = Span(start.lexical)
    pairs = ((passages.semantic, start.semantic), (span.locate(spelt), span.prototypes))
    lengths = [np.linalg.norm(prototypes, axis=1) for _, prototypes in pairs]
    views = [View(*pair, 1.0, length) for pair, length in zip(pairs, lengths, strict=True)]
    # The ranker is this index's calibration, and it is the same for every version.
    constraints = Constraints(steps=30, batch_size=256, calibrate=False)
    moved, _ = constrained_update(
        views, ~free, Lesson(passages.corpus.labels, replayed, teacher, offsets), constraints, seed
    )
    semantic, lexical = (
        units[moving] * length[moving, None] for units, length in zip(moved, lengths, strict=True)
    )
    return start.replacing(moving, Prototypes(span.restore(lexical, SMALLEST_WEIGHT), semantic))


def _accuracy(index: Index, corpus: Corpus, vectors: Vectors, asked: Rows, rows: Rows) -> float | None:
    if not len(asked):
        return None
    firsts = rank_logits(index, corpus.take(asked).texts, vectors[asked]).argmax(axis=1)
    return float((firsts == rows[corpus.labels[asked]]).mean())
