"""Training by the default recipe: checks from normal data, then prototypes from the bank."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from gridlore.callbacks import Progress
from gridlore.detector.artefact import Artefact, BankRecord, under
from gridlore.detector.default.anatomy import Anatomy
from gridlore.detector.default.baseline import Baseline
from gridlore.detector.default.checks.sums import Sums
from gridlore.detector.default.experts import train_experts
from gridlore.detector.default.grid import Grid
from gridlore.detector.default.normal import Normal
from gridlore.detector.default.prototypes import WEIGHTS, Matrix, Prototypes, cite
from gridlore.detector.default.rehearsal import Rehearsal
from gridlore.detector.default.stage import Stage, cut_excerpts
from gridlore.detector.default.threshold import HeldOut, quiet_seconds
from gridlore.detector.default.views import VIEWS, Viewer
from gridlore.detector.networks.training import pick_device
from gridlore.detector.recipes import TrainingOptions
from gridlore.telemetry.recording import Recording


def fit(
    recordings: Sequence[Recording],
    records: Sequence[BankRecord],
    options: TrainingOptions,
    progress: Progress,
) -> Artefact:
    pick_device(options.device)
    normal = Normal.gather(recordings)
    baseline = Baseline.learn(normal, recordings)
    progress(15, 100)
    held_out = HeldOut.score(normal, recordings)
    threshold = held_out.threshold(options.false_alarms_per_day)

    anatomy = Anatomy(baseline)
    grid = Grid(normal.topology) if normal.topology else None
    stage = Stage(normal.signals, cut_excerpts(normal), normal.rhythm, grid)
    rehearsal = Rehearsal(baseline, anatomy, threshold)
    variants = rehearsal.from_records(
        dict(enumerate(records)), stage, options.seed, _between(progress, 35, 70)
    )
    variants += rehearsal.from_labels(recordings, records)
    experts, parameters = train_experts(variants, options, _between(progress, 70, 100))
    prototypes, citations = cite(
        Prototypes.from_variants(variants, Viewer(experts), len(anatomy.assets)), records
    )

    settings, arrays = baseline.save()
    settings |= _plant(normal, anatomy) | {
        "weights": WEIGHTS,
        "held_out": {"rows": len(held_out.times), "false_alarms": held_out.false_alarms(threshold)},
        "notes": _notes(baseline, normal, prototypes),
    }
    fitted = sum(len(kind.weight if isinstance(kind, Sums) else kind.signal) for kind in baseline.checks)
    return Artefact(
        "default", normal.signals, threshold, quiet_seconds(normal.rhythm), citations,
        parameters + fitted + prototypes.vectors.size, settings,
        arrays | prototypes.arrays() | {"excerpts": stage.excerpts}, {"experts": experts},
    )  # fmt: skip


def transplant(artefact: Artefact, recordings: Sequence[Recording]) -> Artefact:
    """Move a detector to another plant. Only the checks are made anew, from a little of its normal operation.

    The experts, the threshold and the prototypes stay. Those of records that name assets are left behind.
    """
    normal = Normal.gather(recordings)
    baseline = Baseline.learn(normal, recordings)
    anatomy, (settings, arrays) = Anatomy(baseline), baseline.save()
    prototypes = Prototypes(**under("prototypes/", artefact.arrays))
    prototypes = prototypes.select(~prototypes.named)

    def placeless(matrix: Matrix) -> Matrix:
        return np.pad(matrix[:, : VIEWS["place"].start], [(0, 0), (0, len(anatomy.assets))])

    prototypes = replace(
        prototypes, vectors=placeless(prototypes.vectors), examples=placeless(prototypes.examples)
    )
    return replace(
        artefact,
        signals=normal.signals,
        quiet_seconds=quiet_seconds(normal.rhythm),
        settings=settings | _plant(normal, anatomy) | {"weights": artefact.settings["weights"]},
        arrays=arrays | prototypes.arrays() | {"excerpts": cut_excerpts(normal)},
    )


def _plant(normal: Normal, anatomy: Anatomy) -> dict[str, Any]:
    return {"topology": normal.topology and asdict(normal.topology), "graph": _graph(anatomy)}


def _graph(anatomy: Anatomy) -> dict[str, Any]:
    assets = anatomy.assets
    return {
        "nodes": assets,
        "edges": [[assets[near], assets[far]] for near, far in np.argwhere(np.triu(anatomy.links, 1))],
        "signals": {
            signal: assets[asset] for signal, asset in zip(anatomy.signals, anatomy.asset, strict=True)
        },
    }


def _notes(baseline: Baseline, normal: Normal, prototypes: Prototypes) -> list[str]:
    notes = []
    if not len(prototypes.record):
        notes.append(
            "No record in these banks describes anything that these signals can show, "
            "so every alert will say that no record matches."
        )
    if len(baseline.commands) and not normal.topology:
        notes.append(
            "This looks like a grid, but has no topology, so forged readings are missed while switches stand "
            "otherwise than usual. Give --topology if you can."
        )
    return notes


def _between(progress: Progress, first: int, last: int) -> Progress:
    return lambda done, total: progress(first + (last - first) * done // total, 100)
