"""What all kinds of check have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from gridlore.detector.default.normal import Rhythm

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]


class Symptom(IntEnum):
    """What a failed check shows."""

    INJECTED = 0  # a command came from a host that is not the control centre
    UNCOMMANDED = 1  # a status changed although no command asked for it
    UNRESPONSIVE = 2  # a status did not follow its command, or its control rule
    STRAYED = 3  # an output left its set point, or took a step that no command explains
    FROZEN = 4  # a value stopped changing
    SILENT = 5  # a station's reports stopped arriving
    REPLAYED = 6  # values repeat an earlier stretch exactly
    INCONSISTENT = 7  # the readings at one bus contradict each other
    CONTRADICTED = 8  # the two ends of a branch contradict each other
    UNUSUAL = 9  # a value breaks a learned relation or limit
    REDIRECTED = 10  # an address has a new owner
    UNPRECEDENTED = 11  # a signal that never moved in normal operation has moved
    STALLED = 12  # a value flickers, but no longer wanders


@dataclass(slots=True)
class Moment:
    """One row as the checks see it.

    Attributes:
        elapsed: Seconds since the row before. A gap counts as two steps, since nothing was seen in it.
        commanded: When an operator's command last showed in the signals.
        alarmed: Whether a check failed on the row before.
        previous: The row before, or NaN after a gap.
        terms: The row, the row before, the derived magnitudes and a 1: what relations and gates index.
        gates: Which gates are open.
        aligned: On a tick, the terms as they stood at one common moment (see ``alignment``).
        strain: Set by the checks: how many tolerances the worst broken relation is off by.
        jolt: Set by the checks: the largest step with which one broke, against the plant's own fastest moves.
    """

    time: float
    elapsed: float
    commanded: float
    alarmed: bool
    row: Floats
    previous: Floats
    terms: Floats
    gates: Flags
    aligned: Floats | None
    strain: float = 0.0
    jolt: float = 0.0


Watcher = Callable[[Moment], Floats]


@dataclass(frozen=True)
class Checks:
    """Some checks of one kind. Every field is an array, so that an artefact can hold them.

    Attributes:
        signal: The column that each check is chiefly about.
    """

    signal: Indices

    lasting: ClassVar[bool] = False
    """Whether a failure must last to count. Others carry their own patience."""
    ticking: ClassVar[bool] = False
    """Whether the checks read ``Moment.aligned``."""

    def watch(self, rhythm: Rhythm) -> Watcher:
        """Return a function that gives each check's next result: 0 or less, or NaN, if it has no say."""
        raise NotImplementedError

    def symptoms(self) -> NDArray[Any]:
        """Return what each check shows when it fails."""
        raise NotImplementedError

    def members(self) -> tuple[Indices, Indices, Floats]:
        """Return triples of a check, a signal that it involves, and that signal's share of the blame."""
        return np.arange(len(self.signal)), self.signal, np.ones(len(self.signal))

    def expected(self, check: int, signal: int, moment: Moment) -> float:
        """Return the value of a signal that would satisfy a check, or NaN if none follows from it."""
        return np.nan


def overdue(share: Floats) -> Floats:
    """Return the result for the share of a deadline that has passed.

    It is steep, so near misses do not raise the threshold, and a raised threshold costs little time.
    """
    return 5 * share - 4


def indices(values: Any) -> Indices:
    """Return whole numbers as an array that can index, even when there are none."""
    return np.asarray(values, dtype=np.intp)


def starts(groups: list[Any]) -> Indices:
    """Return where each group begins once they are joined, as ``reduceat`` wants it."""
    return indices(np.cumsum([0, *map(len, groups)])[:-1])


def longest_run(flags: Flags) -> int:
    """Return the length of the longest unbroken run of true values."""
    return int(np.diff(np.flatnonzero(np.concatenate([[True], ~flags, [True]]))).max()) - 1
