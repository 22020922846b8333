"""What the checks have shown since an incident opened, summed up as a signature and a list of departures."""

from bisect import bisect
from dataclasses import dataclass
from math import isfinite, log1p

import numpy as np
from numpy.typing import NDArray

from gridlore.detector.default.anatomy import DIRECTNESS, SYMPTOMS, TRAITS, Anatomy
from gridlore.detector.default.baseline import Baseline
from gridlore.detector.default.checks.base import Flags, Floats, Indices, Moment, Symptom
from gridlore.detector.recipes import Departure

NODES = 8
"""How many of the signals most to blame the graph expert sees."""
COURSE = SYMPTOMS + 2
SNAPSHOTS = (1, 3)
"""Report periods after the opening at which the symptoms are noted. The present is the last snapshot."""

STRAIN_SCALE = 5.0

_PHASES = (3, 12)  # report periods after the first broken relation at which each phase ends
_NOISE = 0.7  # of the threshold: results below this are ordinary
_DEPARTURES = 5


@dataclass(frozen=True, slots=True)
class Signature:
    """An incident, as the experts see it.

    Attributes:
        course: At each snapshot, how present each symptom has been and the logarithms of the mean strain
            in each of ``_PHASES``. Shape (snapshots, COURSE).
        nodes: The symptoms and traits of the signals most to blame, shape (NODES, SYMPTOMS + TRAITS).
        links: Which of those are neighbours, shape (NODES, NODES).
        place: The squared blame on each asset.
        suspects: The columns of the signals most to blame, first to last.
        jolt: The highest ``Moment.jolt``.
    """

    course: NDArray[np.float32]
    nodes: NDArray[np.float32]
    links: NDArray[np.float32]
    place: Floats
    suspects: Indices
    jolt: float


class Incident:
    """Sums the results of the rows that were alarms, leaving out the checks in ``ignored``."""

    def __init__(
        self, baseline: Baseline, anatomy: Anatomy, threshold: float, ignored: Flags | None = None
    ) -> None:
        self._baseline, self._anatomy = baseline, anatomy
        self._scale = 1 / threshold if ignored is None else ~ignored / threshold
        checks = len(anatomy.symptom)
        self._padded = np.zeros(checks + 1)  # see Anatomy.strongest
        self._energy = self._padded[:-1]  # the summed square of each check's presence, which lies in [0, 1)
        self._peak = np.zeros(checks)
        self._broken: float | None = None
        self._strains = [[0.0, 0] for _ in _PHASES]  # a sum and a count
        self._worst = np.empty(checks, dtype=object)  # the moment of each check's peak
        self._rows, self._opened, self._jolt = 0, 0.0, 0.0
        self._snapshots: list[Floats] = []

    def note(self, results: Floats, moment: Moment) -> None:
        if not self._rows:
            self._opened = moment.time
        taken = len(self._snapshots)
        if (
            taken < len(SNAPSHOTS)
            and moment.time - self._opened > SNAPSHOTS[taken] * self._baseline.rhythm.period
        ):
            self._snapshots.append(self._snapshot())
        excess = np.maximum(results * self._scale - _NOISE, 0.0)
        self._energy += (excess / (excess + 0.5)) ** 2
        capped = np.minimum(excess, self._anatomy.telling)
        self._worst[capped > self._peak] = moment
        np.maximum(self._peak, capped, out=self._peak)
        self._jolt = max(self._jolt, moment.jolt)
        if moment.strain:
            self._note_strain(moment)
        self._rows += 1

    def signature(self) -> Signature:
        anatomy = self._anatomy
        course = np.empty((len(SNAPSHOTS) + 1, COURSE), dtype=np.float32)
        course[:] = self._snapshot()
        for row, snapshot in enumerate(self._snapshots):
            course[row] = snapshot
        blame = anatomy.blame(np.sqrt(self._energy / self._rows))
        guilt = blame @ DIRECTNESS
        peers = self._baseline.peers
        if len(peers.signal) and course[-1, Symptom.INCONSISTENT]:
            oddness = peers.oddness(self._worst[self._energy.argmax()].row)
            guilt[peers.signal] += blame[peers.signal, Symptom.INCONSISTENT] * 0.5 * oddness / (oddness + 4)
        suspects = guilt.nonzero()[0]
        suspects = suspects[(-guilt[suspects]).argsort(kind="stable")]
        first = suspects[:NODES]
        assets = anatomy.asset[first]
        nodes = np.zeros((NODES, SYMPTOMS + TRAITS), dtype=np.float32)
        nodes[: len(first), :SYMPTOMS] = blame[first]
        nodes[: len(first), SYMPTOMS:] = anatomy.traits[first] * (guilt[first] / guilt[first[:1]])[:, None]
        links = np.zeros((NODES, NODES), dtype=np.float32)
        links[: len(first), : len(first)] = anatomy.links[assets[:, None], assets]
        place = np.bincount(anatomy.asset, guilt * guilt, len(anatomy.assets))
        return Signature(course, nodes, links, np.asarray(place, dtype=np.float64), suspects, self._jolt)

    def departures(self, suspects: Indices) -> list[Departure]:
        """Describe the first suspects, one for each asset."""
        chosen: dict[int, int] = {}
        for signal in suspects[:100].tolist():
            chosen.setdefault(self._anatomy.asset.item(signal), signal)
            if len(chosen) == _DEPARTURES:
                break
        return [self._departure(signal) for signal in chosen.values()]

    def _departure(self, signal: int) -> Departure:
        anatomy, energy = self._anatomy, self._energy.item
        _, check = max([(energy(check) * say, check) for check, say in anatomy.involving[signal]])
        (kind, number), moment = anatomy.origin[check], self._worst[check]
        expected, observed = (
            kind.expected(number, signal, moment) if kind else np.nan,
            moment.row.item(signal),
        )
        return Departure(
            anatomy.signals[signal],
            expected if isfinite(expected) else None,
            observed if isfinite(observed) else None,
            Symptom(anatomy.symptom.item(check)).name.lower(),
        )

    def _snapshot(self) -> Floats:
        snapshot = np.empty(COURSE)
        snapshot[:SYMPTOMS] = np.sqrt(self._anatomy.strongest(self._padded) / self._rows)
        (first, firsts), (later, laters) = self._strains
        first /= firsts or 1
        if laters:
            later /= laters
        else:  # too soon to tell: a break at the opening is taken for a step, and a late one for a ramp
            late = (self._broken or self._opened) - self._opened > (
                _PHASES[0] + 1
            ) * self._baseline.rhythm.period
            later = first * (4 if late else 1)
        snapshot[SYMPTOMS:] = min(log1p(first) / STRAIN_SCALE, 2.0), min(log1p(later) / STRAIN_SCALE, 2.0)
        return snapshot

    def _note_strain(self, moment: Moment) -> None:
        if self._broken is None:
            self._broken = moment.time
        periods = (moment.time - self._broken) / self._baseline.rhythm.period
        if (phase := bisect(_PHASES, periods)) < len(_PHASES):
            self._strains[phase][0] += moment.strain
            self._strains[phase][1] += 1
