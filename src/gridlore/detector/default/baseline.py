"""Everything that normal operation implies about one plant, and how it is learned and kept."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridlore.detector.artefact import under
from gridlore.detector.default.checks.base import Checks, Indices, indices
from gridlore.detector.default.checks.commands import Commands, command_signals
from gridlore.detector.default.checks.drifts import Drifts
from gridlore.detector.default.checks.fine_powers import FinePowers
from gridlore.detector.default.checks.fine_voltages import FineVoltages
from gridlore.detector.default.checks.fleets import Fleets
from gridlore.detector.default.checks.flows import Flows
from gridlore.detector.default.checks.freezes import Freezes
from gridlore.detector.default.checks.jumps import Jumps
from gridlore.detector.default.checks.laws import Laws
from gridlore.detector.default.checks.limits import Limits
from gridlore.detector.default.checks.regressions import learn_regressions
from gridlore.detector.default.checks.relations import Relations
from gridlore.detector.default.checks.replays import Replays
from gridlore.detector.default.checks.stalls import Stalls
from gridlore.detector.default.checks.terms import Condition, Gate, Terms, TermTable
from gridlore.detector.default.checks.tolerances import calibrate
from gridlore.detector.default.grid import Grid
from gridlore.detector.default.normal import Normal, Rhythm
from gridlore.detector.default.peers import Peers
from gridlore.detector.default.wire import Network
from gridlore.telemetry.recording import Recording

_KINDS = {
    kind.__name__: kind
    for kind in (Commands, Drifts, Fleets, Freezes, Jumps, Limits, Relations, Replays, Stalls)
}


@dataclass(frozen=True)
class Baseline:
    """The checks of one plant. Kinds of which it has none are left out."""

    signals: tuple[str, ...]
    rhythm: Rhythm
    terms: Terms
    checks: tuple[Checks, ...]
    network: Network
    peers: Peers
    commands: Indices

    @classmethod
    def learn(cls, normal: Normal, recordings: Sequence[Recording]) -> "Baseline":
        """Learn from some normal rows, and from the captures of the recordings that they came from.

        Where a topology gives laws, they take the place of learned relations and limits, which would not
        survive switching of a kind that the normal data lacks.
        """
        table = TermTable(len(normal.signals))
        grid = Grid(normal.topology) if normal.topology else None
        freezes = Freezes.learn(normal)
        checks: list[Checks | None] = [Commands.learn(normal), freezes, Replays.learn(normal)]
        relations = []
        if grid:
            flows = Flows(grid, normal, table)
            relations = Laws(grid, normal, table, flows).write()
            fleets = Fleets.learn(normal, grid, table)
            checks += [fleets, Jumps.learn(normal, grid, table, fleets), Stalls.learn(normal, grid, table)]
            fine = FinePowers(grid, normal, flows, fleets).write(relations)
            checks.append(Drifts.learn(fine + FineVoltages(grid, normal, flows).write(), normal, table))
        if not relations:
            familiar = _usual_commands(normal)
            relations = learn_regressions(normal, table, familiar)
            checks.append(Limits.learn(normal, table, familiar))
        if relations:
            checks.append(calibrate(relations, normal, table))
        commands = command_signals(normal)
        network = Network.learn(recordings, commands, indices(freezes.signal))
        present = tuple(kind for kind in checks if kind and len(kind.signal))
        peers = Peers.learn(normal, grid)
        return cls(normal.signals, normal.rhythm, table.build(), present, network, peers, commands)

    def save(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """Return the JSON values and the arrays that ``load`` takes."""
        kinds = [type(kind).__name__ for kind in self.checks]
        parts: dict[str, Any] = {
            "terms": self.terms,
            "peers": self.peers,
            **dict(zip(kinds, self.checks, strict=True)),
        }
        arrays = {
            f"{name}/{field.name}": getattr(part, field.name)
            for name, part in parts.items()
            for field in fields(part)
        }
        arrays["commands"] = self.commands
        return {"rhythm": asdict(self.rhythm), "network": asdict(self.network), "checks": kinds}, arrays

    @classmethod
    def load(cls, signals: tuple[str, ...], settings: dict[str, Any], arrays: dict[str, Any]) -> "Baseline":
        return cls(
            signals,
            Rhythm(**settings["rhythm"]),
            Terms(**under("terms/", arrays)),
            tuple(_KINDS[kind](**under(f"{kind}/", arrays)) for kind in settings["checks"]),
            Network(**settings["network"]),
            Peers(**under("peers/", arrays)),
            arrays["commands"],
        )


def _usual_commands(normal: Normal) -> Gate:
    """Return a gate that is open while every command stands where it mostly does.

    What was learned there says nothing about a plant that its operator has set up another way.
    """
    sampled, conditions = normal.values[normal.sample], []
    for column in command_signals(normal):
        values, counts = np.unique(sampled[:, column], return_counts=True)
        if np.isfinite(usual := float(values[counts.argmax()])) and counts.max() > len(sampled) / 2:
            conditions.append(Condition(int(column), usual, usual))
    return tuple(conditions)
