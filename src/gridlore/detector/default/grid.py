"""A topology, arranged by what meets at each bus."""

from dataclasses import dataclass

from gridlore.telemetry.topology import Topology

POWERS = ("active_power", "reactive_power")
SETTABLE = ("sgen.", "gen.", "storage.")

# A bus reports the power that it draws, so what feeds it counts against that.
_SIGNS = {"load": 1.0, "storage": 1.0, "sgen": -1.0, "gen": -1.0, "external_grid": -1.0}


@dataclass(frozen=True, order=True)
class End:
    """One end of a line or transformer. ``side`` is the suffix of its signals."""

    branch: str
    side: str
    bus: str

    def signal(self, attribute: str) -> str:
        return f"{self.branch}:{attribute}_{self.side}"


class Grid:
    """Attributes:
    branches: The two ends of each branch.
    ends: The branch ends at each bus.
    injections: The elements at each bus that draw (+1) or feed (-1) power.
    attached: The bus of every element that hangs on one.
    switches: The switch at each branch end, where that is known.
    """

    def __init__(self, topology: Topology) -> None:
        self.attached = topology.attached
        self.branches: dict[str, tuple[End, End]] = {}
        self.ends: dict[str, list[End]] = {bus: [] for bus in topology.buses}
        self.injections: dict[str, dict[str, float]] = {bus: {} for bus in topology.buses}
        for branch, (near, far) in topology.branches.items():
            sides = ("hv", "lv") if branch.startswith("trafo.") else ("from", "to")
            self.branches[branch] = End(branch, sides[0], near), End(branch, sides[1], far)
            for end in self.branches[branch]:
                self.ends[end.bus].append(end)
        for element, bus in topology.attached.items():
            if sign := _SIGNS.get(element.partition(".")[0]):
                self.injections[bus][element] = sign
        self.switches = {
            end: switch
            for switch, branch in topology.switched.items()
            for end in self.branches.get(branch, ())
            if end.bus == topology.attached.get(switch)
        }

    def opposite(self, end: End) -> End:
        near, far = self.branches[end.branch]
        return far if end == near else near

    def bus_of(self, signal: str) -> str | None:
        """Return the bus at which a signal is measured."""
        element = signal.partition(":")[0]
        if ends := self.branches.get(element):
            return next((end.bus for end in ends if signal.endswith(f"_{end.side}")), None)
        return element if element in self.ends else self.attached.get(element)
