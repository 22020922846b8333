"""Steps in a generator's output. One that no command, outage or weather explains is a stray set point."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridlore.detector.default.checks.base import Checks, Floats, Indices, Moment, Symptom, Watcher, indices
from gridlore.detector.default.checks.commands import since_command
from gridlore.detector.default.checks.terms import Condition, TermTable
from gridlore.detector.default.grid import SETTABLE, Grid
from gridlore.detector.default.normal import Normal, Rhythm

_MARGIN = 1.8  # times the largest normal step
_LEAST_STEP = 0.05  # of the output
_FLAT_OUT = 0.85  # of its peak
_WATCHED = 2.5, 0.4  # both, for a generator that follows the weather, and that its fleet checks more closely
_STRAIN = 10.0  # a step's tolerance is wide, because it has to cover the weather
_EXCUSED = 4  # report periods after a command, in which a step may be its effect
_SHOWN = 30  # report periods for which a step is shown, unless it is undone sooner


@dataclass(frozen=True)
class Jumps(Checks):
    """A step counts once a report period has passed in which the generator stayed on a live bus.

    Sunlight varies in proportion to the output and a battery does not, so the narrower tolerance applies.
    """

    gate: Indices
    peak: Floats
    share_of_peak: Floats
    share_of_level: Floats

    @classmethod
    def learn(cls, normal: Normal, grid: Grid, table: TermTable, fleets: Checks | None) -> "Jumps":
        undisturbed = (since_command(normal) > _EXCUSED * normal.rhythm.period)[1:]
        found = []
        for element, bus in grid.attached.items():
            column, voltage = (
                normal.column.get(name) for name in (f"{element}:active_power", f"{bus}:voltage")
            )
            if not element.startswith(SETTABLE) or column is None or voltage is None:
                continue
            output = normal.values[:, column].astype(np.float64)
            if not (peak := np.fmax.reduce(np.abs(output), initial=0)):
                continue
            steps = np.where(undisturbed, np.abs(np.diff(output)), 0)
            shares = np.where(undisturbed, np.abs(np.diff(_logarithm(output, peak))), 0)
            largest = [np.fmax.reduce(steps / peak, initial=0), np.fmax.reduce(shares, initial=0)]
            margin, least = _WATCHED if fleets and column in fleets.signal else (_MARGIN, _LEAST_STEP)
            # A turbine that is idle or flat out shows nothing of what gusts can do to it.
            partly = (np.abs(output) > _LEAST_STEP * peak) & (np.abs(output) < _FLAT_OUT * peak)
            margin *= normal.caution(int(partly.sum()))
            connected = normal.column.get(f"{element}:is_connected", voltage)
            gate = table.gate(Condition(term, low=0.5) for term in (voltage, connected))
            found.append((column, gate, peak, *(max(margin * step, least) for step in largest)))
        signals, gates, *limits = np.array(found, dtype=np.float64).reshape(-1, 5).T.copy()
        return cls(indices(signals), indices(gates), *limits)

    def watch(self, rhythm: Rhythm) -> Watcher:
        calm = np.zeros(len(self.signal))
        size, when = np.zeros((2, len(self.signal)))
        stepped = -np.inf
        least = self.peak * np.minimum(self.share_of_peak, _LEAST_STEP * self.share_of_level)  # to be a step

        def results(moment: Moment) -> Floats:
            nonlocal stepped
            output, before = moment.row[self.signal], moment.previous[self.signal]
            steps = output - before
            idle = moment.time - stepped > _SHOWN * rhythm.period
            if idle and not np.count_nonzero(np.abs(steps) > least):
                return calm
            of_peak = np.abs(steps) / np.maximum(self.peak, np.maximum(np.abs(output), np.abs(before)))
            of_level = np.abs(_logarithm(output, self.peak) - _logarithm(before, self.peak))
            steps = np.sign(steps) * np.maximum(of_peak / self.share_of_peak, of_level / self.share_of_level)
            if idle and not np.count_nonzero(np.abs(steps) > 1):
                return calm
            undone = steps * size < -0.4 * size**2
            new = (np.abs(steps) > 1) & ~undone & (moment.time - moment.commanded > _EXCUSED * rhythm.period)
            if new.any() and not moment.alarmed:  # a forged reading snaps back when the forging ends
                size[new], when[new], stepped = steps[new], moment.time, moment.time
            age = moment.time - when
            size[:] *= moment.gates[self.gate] & ~undone & (age < _SHOWN * rhythm.period)
            found = np.abs(size) * (age >= rhythm.skew)
            moment.strain = max(moment.strain, _STRAIN * found.max())
            moment.jolt = max(moment.jolt, _MARGIN * found.max())
            return found

        return results

    def symptoms(self) -> NDArray[Any]:
        return np.full(len(self.signal), Symptom.STRAYED)


def _logarithm(output: Floats, peak: Any) -> Floats:
    """Return a logarithm that turns linear near zero, so that it also serves a storage's two signs."""
    return np.arcsinh(output / (_LEAST_STEP * peak))
