"""Makes a training attack: a plan's effects, played on an excerpt of normal operation.

There is no model of the plant here. Only reported values are changed, so as to leave the evidence that the
real behaviour would leave: a truthful change keeps the balances, and a hidden one breaks them.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gridlore.detector.default.checks.base import Floats, Indices, indices
from gridlore.detector.default.plans import PROCESS, REPORTS, WIRE, Plan, Sight
from gridlore.detector.default.stage import Stage, Timing
from gridlore.detector.default.wire import Network
from gridlore.knowledge.record import Effect
from gridlore.telemetry.traffic import Binding, Command, Traffic

_NOISE = 1e-4  # of a value that a careful forger holds
_SIGNS = {"up": 1.0, "down": -1.0}


def playable(plan: Plan, stage: Stage) -> Plan | None:
    """Return what a plant can show of a plan, if that is enough to tell it.

    It takes one of the named assets where there are any, and otherwise every effect.
    """
    effects = plan.of(PROCESS + REPORTS)
    unseen = [effect for effect in effects if not len(stage.targets(effect))]
    if not (named := [effect for effect in effects if effect.asset]):
        return None if unseen else plan
    if all(effect in unseen for effect in named):
        return None
    return replace(plan, effects=tuple(e for e in plan.effects if e.asset or e not in unseen))


class Perturbation:
    """One random instance of a plan.

    Attributes:
        times, values: The perturbed excerpt. The attack starts at time 0.
    """

    def __init__(self, plan: Plan, stage: Stage, random: np.random.Generator) -> None:
        self._plan, self._stage, self._random = plan, stage, random
        timing = Timing.of(stage.rhythm)
        self._normal = stage.excerpts[random.integers(len(stage.excerpts))]
        self.values = self._normal.copy()
        rows = np.arange(len(self.values), dtype=np.float64) - timing.lead
        self.times: Floats = rows * (timing.stride * stage.rhythm.step)
        self._lead, self._after = timing.lead, self.values[timing.lead :]
        self._touched: list[int] = []
        self._silenced: list[int] = []
        self._anchor = -1
        for effect in plan.of(PROCESS):
            for column in self._choose(effect):
                self._change_process(effect, column)
        for effect in sorted(plan.of(REPORTS), key=lambda effect: effect.state != "falsified"):
            self._change_reports(effect)

    def traffic(self, network: Network) -> Traffic | None:
        """Return the packets that captures would show, if the plan is one with captures."""
        if self._plan.sight != Sight.CAPTURES:
            return None
        period, touched = self._stage.rhythm.period, set(self._touched)
        beats = np.arange(self.times[0], self.times[-1], period)
        reports = {
            station["id"]: beats[beats < 0] if set(station["signals"]) & set(self._silenced) else beats
            for station in network.stations
        }
        states, moments = {effect.state for effect in self._plan.of(WIRE)}, beats[beats >= 0].tolist()
        assets = {self._stage.tags[column].asset for column in touched}
        point = next((signal for signal in network.points if signal.partition(":")[0] in assets), None)
        victim = next((s["ip"] for s in network.stations if touched & set(s["signals"])), None) or "victim"
        commands = [Command(time, "attacker", victim, 45, "", 0, point) for time in moments]
        claims = [Binding(time, ip, "attacker") for time in moments for ip in (victim, "gateway")]
        return Traffic(
            0, (), np.zeros((0, 0), np.float32), tuple(commands) if "commanded" in states else (),
            tuple(claims) if "redirected" in states else (), reports, {},
        )  # fmt: skip

    def _choose(self, effect: Effect) -> list[int]:
        """Return all signals of a named asset, or else one signal, if possible at the first one's site."""
        columns = self._stage.targets(effect)
        if not effect.asset:
            near = columns[self._stage.sites[columns] == self._stage.sites[self._anchor]]
            columns = near if self._anchor >= 0 and len(near) else columns
            # A switch that is open already, or a generator at night, has nothing to show.
            active = columns[np.abs(self._after[:, columns]).min(axis=0) > 1e-3]
            columns = active if len(active) else columns
            kinds = np.array([self._stage.tags[column].object for column in columns])
            columns = self._random.choice(columns[kinds == self._random.choice(np.unique(kinds))], size=1)
        if self._anchor < 0 and len(columns):
            self._anchor = int(columns[0])
        self._touched += columns.tolist()
        return columns.tolist()

    def _change_process(self, effect: Effect, column: int) -> None:
        stage = self._stage
        if self._plan.hides_change and stage.grid:
            self._hide(effect, column)
        elif effect.state == "shifted":
            change = self._departure(column, effect, least=0.3)
            self._after[:, column] += change
            self._pass_to_load(column, change)
        elif effect.state == "unresponsive":
            command = stage.column.get(stage.signals[column].replace(":is_", ":"), column)
            self._after[:, command] = 1 - self._after[0, column]
        else:
            self._switch(column, effect.direction)

    def _hide(self, effect: Effect, column: int) -> None:
        """What was changed reports nothing new, so it is the others that move: at its bus, or beyond."""
        if effect.state == "shifted" and self._random.random() < 0.5:
            self._pass_to_load(column, self._departure(column, effect, least=0.3))
        else:
            self._divert_flows(str(self._stage.sites[column]))

    def _switch(self, column: int, direction: str) -> None:
        """Set a status, and let the asset's other signals take their usual values for that state."""
        stage, status = self._stage, self._after[:, column]
        off, on = stage.codes(column)
        if direction in ("on", "off"):
            status[:] = on if direction == "on" else off
        elif stage.grid:
            status[:] = on + off - status
        else:
            status[:] = self._random.choice([off, on], size=len(status))
        if stage.grid:
            return
        rows = stage.excerpts.reshape(-1, len(stage.signals))
        own = np.flatnonzero(stage.sites == stage.sites[column])
        for state in (off, on):
            moved = (status == state) & (self._normal[self._lead :, column] != state)
            alike = rows[rows[:, column] == state][:, own]
            self._after[np.ix_(moved, own)] = np.median(alike, axis=0) if len(alike) else state

    def _change_reports(self, effect: Effect) -> None:
        stage, columns = self._stage, indices(self._choose(effect))
        if effect.state == "falsified":
            for column in columns:
                change = self._departure(column, effect, least=0.1)
                self._after[:, self._companions(column)] += change[:, None]
            return
        if not effect.asset:
            columns = self._station(int(columns[0]))
            self._touched += columns.tolist()
        if effect.state == "replayed":
            self._after[:, columns] = np.resize(
                self._normal[: self._lead, columns], (len(self._after), len(columns))
            )
        elif effect.state == "stale" or not self._plan.careful or not stage.rhythm.skew:
            # What is held is the first perturbed row, so that it differs from the truth as the plan says.
            self._after[:, columns] = self._after[0, columns]
        else:
            reports = np.cumsum(np.diff(self._after[:, columns], axis=0, prepend=0) != 0, axis=0)
            self._after[:, columns] = self._after[0, columns] * (1 + _NOISE * np.sin(reports))
        if effect.state == "stale":
            self._silenced += columns.tolist()

    def _departure(self, column: int, effect: Effect, least: float) -> NDArray[np.float32]:
        """Return what to add to a signal: a share of its value, at once or along a ramp."""
        if self._stage.tags[column].quantity == "voltage":
            least /= 20  # a voltage keeps close to its nominal value
        size = np.exp(self._random.uniform(np.log(least), np.log(min(10 * least, 1.0))))
        size *= _SIGNS.get(effect.direction) or self._random.choice([-1.0, 1.0])
        ramp = np.linspace(0, 1, len(self._after)) if self._plan.gradual else 1.0
        return (size * ramp * self._after[:, column]).astype(np.float32)

    def _companions(self, column: int) -> list[int]:
        """A careful forger moves all of a bus's voltages together."""
        stage = self._stage
        if not (self._plan.careful and stage.tags[column].quantity == "voltage"):
            return [column]
        at_site = np.flatnonzero(stage.sites == stage.sites[column]).tolist()
        return [other for other in at_site if stage.tags[other].quantity == "voltage"]

    def _station(self, column: int) -> Indices:
        """Return the signals of one remote unit: those of a site, or of only some of its assets."""
        stage = self._stage
        columns = np.flatnonzero(stage.sites == stage.sites[column])
        if self._plan.of(("switched",)) or self._random.random() < 0.5:
            return columns
        assets = sorted({stage.tags[c].asset for c in columns})
        kept = {stage.tags[c].asset for c in (column, self._anchor)} | {
            a for a in assets if self._random.random() < 0.5
        }
        return indices([c for c in columns if stage.tags[c].asset in kept])

    def _pass_to_load(self, column: int, change: NDArray[np.float32]) -> None:
        """Keep a bus in balance after a truthful change at one of its elements."""
        stage, tag = self._stage, self._stage.tags[column]
        signs = stage.grid.injections.get(str(stage.sites[column]), {}) if stage.grid else {}
        self._add_to_load(str(stage.sites[column]), tag.attribute, -signs.get(tag.asset, 0.0) * change)

    def _divert_flows(self, bus: str) -> None:
        """Make a bus report flows that are consistent, but that its branches' far ends no longer see."""
        stage, share = self._stage, self._random.choice([-1.0, self._random.uniform(-1, 1)])
        for end in stage.grid.ends.get(bus, ()) if stage.grid else ():
            for attribute in ("active_power", "reactive_power", "current"):
                if (column := stage.column.get(end.signal(attribute))) is None:
                    continue
                change = 0.9 * share * self._after[:, column]
                self._after[:, column] += change
                self._add_to_load(bus, attribute, -change)
                if (total := stage.column.get(f"{bus}:{attribute}")) is not None:
                    self._after[:, total] -= change

    def _add_to_load(self, bus: str, attribute: str, change: NDArray[np.float32]) -> None:
        stage = self._stage
        elements = stage.grid.injections.get(bus, {}) if stage.grid else {}
        loads = (
            stage.column.get(f"{element}:{attribute}") for element in elements if element.startswith("load.")
        )
        if (load := next((column for column in loads if column is not None), None)) is not None:
            self._after[:, load] += change
