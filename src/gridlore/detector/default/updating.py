"""Moves the default recipe's prototypes to another set of records (K-TRACE-CP paper, equations 17 and 18)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gridlore.callbacks import Progress
from gridlore.detector.artefact import Artefact, BankRecord, under
from gridlore.detector.constrained_update import Constraints, Lesson, View, constrained_update
from gridlore.detector.default.anatomy import Anatomy
from gridlore.detector.default.baseline import Baseline
from gridlore.detector.default.checks.base import Flags, indices
from gridlore.detector.default.plans import Sight
from gridlore.detector.default.prototypes import Prototypes, Ranking, cite
from gridlore.detector.default.rehearsal import Rehearsal
from gridlore.detector.default.stage import Stage
from gridlore.detector.default.views import VIEWS, Viewer
from gridlore.detector.networks.fusion import TEMPERATURE


@dataclass(frozen=True)
class Moved:
    """An updated artefact, and how often training attacks rank their own record's behaviour first.

    Attributes:
        before, retention: For the records that did not change, by the old model and by the new.
        new_accuracy: For the added and changed records, if any of them shows on this plant.
    """

    artefact: Artefact
    before: float
    retention: float
    new_accuracy: float | None


def move(
    artefact: Artefact, records: Sequence[BankRecord], fresh: set[int], seed: int, progress: Progress
) -> Moved:
    """Keep the checks, the experts and the prototypes of unchanged records, and learn the ``fresh`` records.

    Args:
        records: All records of the new banks.
        fresh: The positions of those that were added, changed or brought back.
    """
    old = Prototypes(**under("prototypes/", artefact.arrays))
    position = {(cited.bank, cited.record.identity): number for number, cited in enumerate(records)}
    successor = indices([position.get((c.bank, c.identity), -1) for c in artefact.citations])[old.record]
    # What was learned from a labelled attack holds whatever its record's wording becomes.
    stays = (successor >= 0) & (old.labelled | ~np.isin(successor, list(fresh)))
    kept = replace(old, record=successor).select(stays)

    baseline = Baseline.load(artefact.signals, artefact.settings, artefact.arrays)
    anatomy = Anatomy(baseline)
    stage = Stage.load(artefact, baseline.rhythm)
    rehearsal = Rehearsal(baseline, anatomy, artefact.threshold)
    variants = rehearsal.from_records(
        {number: records[number] for number in sorted(fresh)}, stage, seed, progress
    )
    added = Prototypes.from_variants(variants, Viewer(artefact.networks["experts"]), len(anatomy.assets))
    joined = kept.join(added)
    anchored = np.arange(len(joined.record)) < len(kept.record)
    weights = artefact.settings["weights"]
    if anchored.any() and not anchored.all():
        joined = _constrain(joined, anchored, weights, seed)

    prototypes, citations = cite(joined, records)
    families = [cited.record.family for cited in records]
    was = _right(old, [citation.family for citation in artefact.citations], weights)[stays[old.example_row]]
    now, replayed = _right(joined, families, weights), anchored[joined.example_row]
    updated = replace(
        artefact,
        citations=citations,
        parameters=artefact.parameters + prototypes.vectors.size - old.vectors.size,
        arrays=artefact.arrays | prototypes.arrays(),
    )
    before, retention = (float(marks.mean()) if len(marks) else 1.0 for marks in (was, now[replayed]))
    return Moved(updated, before, retention, None if replayed.all() else float(now[~replayed].mean()))


def _constrain(prototypes: Prototypes, anchored: Flags, weights: dict[str, float], seed: int) -> Prototypes:
    """Let the new prototypes learn in the experts' views, against a replay of the old records' attacks."""
    examples, labels = prototypes.examples, prototypes.example_row.astype(np.int64)
    learned = ("graph", "sequence")
    fixed = prototypes.weighted(weights)
    logits = examples @ fixed.T / TEMPERATURE
    for name in learned:
        fixed[:, VIEWS[name]] = 0
    teacher = np.where(anchored, logits[anchored[labels]], -np.inf).astype(np.float32)
    lesson = Lesson(labels, anchored[labels], teacher, examples @ fixed.T / TEMPERATURE)
    views = [
        View(examples[:, VIEWS[name]], prototypes.vectors[:, VIEWS[name]], weights[name] / TEMPERATURE)
        for name in learned
    ]
    matrices, _ = constrained_update(views, anchored, lesson, Constraints(steps=30, calibrate=False), seed)
    vectors = prototypes.vectors.copy()
    for name, matrix in zip(learned, matrices, strict=True):
        vectors[:, VIEWS[name]] = matrix
    return replace(prototypes, vectors=vectors)


def _right(prototypes: Prototypes, families: Sequence[str], weights: dict[str, float]) -> Flags:
    """Say for each kept attack whether the first record is of its own family."""
    ranking, right = Ranking(prototypes, len(families), weights), []
    for example, row in zip(prototypes.examples, prototypes.example_row, strict=True):
        similarities, _ = ranking.rank(example, prototypes.sight[row] == Sight.CAPTURES)
        right.append(families[int(similarities.argmax())] == families[prototypes.record[row]])
    return np.array(right, dtype=bool)
