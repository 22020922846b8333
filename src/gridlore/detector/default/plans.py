"""The ways in which a record's behaviour can show, each of which gets a prototype of its own."""

from dataclasses import dataclass
from enum import IntFlag
from itertools import product

from gridlore.knowledge.record import Effect, Record

PROCESS = ("switched", "shifted", "unresponsive")
REPORTS = ("falsified", "frozen", "replayed", "stale")
WIRE = ("commanded", "redirected")

_REDIRECTION = Effect(object="network", quantity="traffic", state="redirected")
_MOST_PLANS = 24


class Sight(IntFlag):
    """Which streams a prototype is for."""

    STATE = 1
    CAPTURES = 2
    BOTH = 3


@dataclass(frozen=True)
class Plan:
    """Effects that happen together.

    Attributes:
        gradual: Whether values depart along a ramp.
        careful: Whether the forger takes care: to keep a bus's readings consistent, and held ones noisy.
    """

    effects: tuple[Effect, ...]
    gradual: bool
    careful: bool
    sight: Sight

    @property
    def hides_change(self) -> bool:
        """Whether some station's reports are held over a change in the process."""
        return bool(self.of(PROCESS)) and any(not effect.asset for effect in self.of(("frozen",)))

    def of(self, states: tuple[str, ...]) -> list[Effect]:
        return [effect for effect in self.effects if effect.state in states]


def plans_for(record: Record, captures: bool) -> list[Plan]:
    """Return the plans of a record, or none if it leaves nothing to see.

    Effects on named assets all happen. Of those on "any such thing", one that changes the process and one
    that changes the reports are chosen at a time. What an operator does is normal operation.
    """
    if record.kind == "requirement" or record.subject == "operator":
        return []
    named = tuple(e for e in record.effects if e.asset and e.state in PROCESS + REPORTS)
    unnamed = [
        [e for e in record.effects if not e.asset and e.state in group] for group in (PROCESS, REPORTS)
    ]
    wire = tuple(effect for effect in record.effects if effect.state in WIRE)
    plans = []
    for chosen in product(*filter(None, unnamed)):
        states = {effect.state for effect in (*named, *chosen)}
        forged = bool(states & {"falsified", "frozen", "replayed"})
        # A command can come from a host that is trusted, or pass no mirror. Silence is always heard.
        sights: list[tuple[tuple[Effect, ...], Sight]]
        sights = [((), Sight.STATE if captures and "stale" in states else Sight.BOTH)]
        if captures and (wire or "stale" in states):
            sights.append((wire, Sight.CAPTURES))
        if captures and forged:  # reports are often forged by a man in the middle
            sights.append(((*wire, _REDIRECTION), Sight.CAPTURES))
        for careful, (seen, sight) in product((False, True) if forged and not named else (False,), sights):
            if effects := (*named, *chosen, *seen):
                plans.append(Plan(effects, record.temporal == "gradual", careful, sight))
    return plans[:_MOST_PLANS]
