"""Runs the checks over training attacks and labelled ones, and collects the signatures that they leave."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from gridlore.callbacks import Progress, no_progress
from gridlore.detector.artefact import BankRecord
from gridlore.detector.default.anatomy import Anatomy
from gridlore.detector.default.baseline import Baseline
from gridlore.detector.default.evidence import Evidence
from gridlore.detector.default.incident import Incident, Signature
from gridlore.detector.default.perturbation import Perturbation, playable
from gridlore.detector.default.plans import Plan, Sight, plans_for
from gridlore.detector.default.stage import Stage, Timing
from gridlore.detector.default.views import GRADUAL, SUDDEN, symptoms
from gridlore.knowledge.hashing import sha256
from gridlore.telemetry.recording import Event, Recording
from gridlore.telemetry.traffic import Traffic

_EPISODES = 12  # for each plan
_ALIKE = 0.85  # the cosine between the symptoms of attacks that share a prototype
_TRACE = 0.4  # of the symptoms' unit vector
_ATTEMPTS = 20  # an attack may be too faint to raise an alarm


@dataclass
class Variant:
    """One way in which a behaviour shows.

    Attributes:
        records: The positions of the records that it stands for. Records with the same plan share one.
        episodes: For each attack, its signature early on and at its end.
        assets: The plant's assets that the record names, as positions in ``Anatomy.assets``.
    """

    sight: Sight
    episodes: list[tuple[Signature, Signature]]
    assets: list[int] = field(default_factory=list)
    records: list[int] = field(default_factory=list)
    labelled: bool = False


class Rehearsal:
    """Plays attacks against one baseline."""

    def __init__(self, baseline: Baseline, anatomy: Anatomy, threshold: float) -> None:
        self._baseline, self._anatomy, self._threshold = baseline, anatomy, threshold

    def from_records(
        self, records: dict[int, BankRecord], stage: Stage, seed: int, progress: Progress = no_progress
    ) -> list[Variant]:
        """Return the variants of some records, by position, that the checks can see on this plant."""
        owners: dict[Plan, list[int]] = {}
        for position, cited in records.items():
            for plan in plans_for(cited.record, captures=bool(self._baseline.network.masters)):
                if shown := playable(plan, stage):
                    owners.setdefault(shown, []).append(position)
        variants = []
        for done, (plan, positions) in enumerate(owners.items()):
            progress(done, len(owners))
            named = [stage.targets(effect) for effect in plan.effects if effect.asset]
            assets = sorted({int(asset) for columns in named for asset in self._anatomy.asset[columns]})
            groups = _group_alike(list(self._episodes(plan, stage, seed)))
            variants += [Variant(plan.sight, episodes, assets, positions) for episodes in groups]
        return variants

    def from_labels(self, recordings: Sequence[Recording], records: Sequence[BankRecord]) -> list[Variant]:
        """Return a variant for each labelled attack that names a record, by its id or else by its family."""
        variants = []
        for recording in recordings:
            for event in recording.events:
                if event.kind != "attack" or (position := _record_of(event, records)) is None:
                    continue
                lead = 50 * self._baseline.rhythm.period
                rows = slice(*np.searchsorted(recording.times, [event.start - lead, event.end + 1e-6]))
                for sight in (Sight.STATE, Sight.CAPTURES) if recording.traffic else (Sight.BOTH,):
                    traffic = recording.traffic if sight == Sight.CAPTURES else None
                    if episode := self._play(
                        recording.times[rows], recording.values[rows], traffic, event.start
                    ):
                        named = records[position].record.assets
                        assets = [int(episode[1].place.argmax())] if named else []
                        variants.append(Variant(sight, [episode], assets, [position], labelled=True))
        return variants

    def _episodes(self, plan: Plan, stage: Stage, seed: int) -> Iterator[tuple[Signature, Signature]]:
        """A plan's attacks depend on it and the seed alone, so an update makes what training would."""
        random = np.random.default_rng([seed, int(sha256(repr(plan).encode())[:8], 16)])
        found = 0
        least = Timing.of(stage.rhythm).length // 2  # an attack that shows only at its very end is cut short
        for attempt in range(_ATTEMPTS):
            if found == _EPISODES or (attempt == _ATTEMPTS // 2 and not found):
                return
            attack = Perturbation(plan, stage, random)
            traffic = attack.traffic(self._baseline.network)
            if not (episode := self._play(attack.times, attack.values, traffic, 0.0, least)):
                continue
            # A ramp that is squeezed into an excerpt can look like a step, which a real one would not.
            shown = symptoms(episode[1])
            like_step = plan.gradual and shown[SUDDEN] > shown[GRADUAL]
            # A hidden change that left no trace would teach that any stale station hides one.
            traceless = plan.hides_change and stage.grid and shown[SUDDEN] < _TRACE
            if not like_step and not traceless:
                found += 1
                yield episode

    def _play(
        self,
        times: NDArray[np.float64],
        values: NDArray[np.float32],
        traffic: Traffic | None,
        start: float,
        least: int = 1,
    ) -> tuple[Signature, Signature] | None:
        evidence = Evidence(self._baseline)
        if traffic:
            evidence.wire.hear(traffic)
        incident = Incident(self._baseline, self._anatomy, self._threshold)
        early, alarms = None, 0
        for time, row in zip(times.tolist(), values, strict=True):
            if evidence.step(time, row) >= self._threshold and time >= start:
                incident.note(evidence.results, evidence.moment)
                alarms += 1
                if alarms == Timing.of(self._baseline.rhythm).length // 3:
                    early = incident.signature()
        if alarms < least:
            return None
        last = incident.signature()
        return early or last, last


def _group_alike(episodes: list[tuple[Signature, Signature]]) -> list[list[tuple[Signature, Signature]]]:
    """One plan can show in several ways, according to the signal that it strikes. A rare way is a fluke."""
    vectors = np.array([symptoms(last) for _, last in episodes])
    groups, left = [], np.arange(len(episodes))
    while len(left):
        alike = vectors[left] @ vectors[left].T >= _ALIKE
        members = alike[alike.sum(axis=1).argmax()]
        if members.sum() < max(2, len(episodes) / 4):
            break
        groups.append([episodes[number] for number in left[members]])
        left = left[~members]
    return groups


def _record_of(event: Event, records: Sequence[BankRecord]) -> int | None:
    fitting = [
        position
        for position, cited in enumerate(records)
        if cited.record.kind == "attack" and event.family in (None, cited.record.family)
    ]
    by_id = [position for position in fitting if records[position].record.key == event.id]
    return next(iter(by_id or (fitting if event.family else ())), None)
