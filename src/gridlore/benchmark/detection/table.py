"""A table of results, as text, Markdown and JSON."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gridlore.benchmark import statistics
from gridlore.inputs.saving import markdown_text


@dataclass(frozen=True)
class Spread:
    """One figure under each seed, shown as mean ± sample standard deviation."""

    values: Sequence[float]
    digits: int = 3

    def to_json(self) -> dict[str, Any]:
        summary = statistics.spread(self.values)
        return {"mean": summary.mean, "std": summary.std, "values": list(self.values)}

    def __str__(self) -> str:
        figures = statistics.spread(self.values)[:2]
        return " ± ".join(f"{figure:.{self.digits}f}" for figure in figures if figure is not None)


Cell = Spread | str | int | float | None


def spread(values: Iterable[float | None], digits: int = 3) -> Spread | None:
    """Return the spread of the values that exist, or none if none does."""
    known = [float(value) for value in values if value is not None]
    return Spread(known, digits) if known else None


def spreads(runs: Sequence[Mapping[str, Any]], *keys: str) -> dict[str, Cell]:
    """Return the spread of each key over some runs."""
    return {key: spread(run[key] for run in runs) for key in keys}


_HEADINGS = {
    "ap": "AP", "fpr": "FPR", "f1": "F1", "hit_at_1": "Hit@1", "hit_at_3": "Hit@3", "attack_ap": "Attack AP",
    "attack_f1": "Attack F1", "family_f1": "Family F1", "subject_f1": "Subject F1",
    "no_skill_ap": "No-skill AP",
    "ap_difference": "AP difference", "tranad_ap": "TranAD AP", "evidence_p95_ms": "Evidence P95 ms",
}  # fmt: skip


@dataclass(frozen=True)
class Table:
    """Rows that all have the same keys. ``name`` and the keys are stable, for programs to use."""

    name: str
    title: str
    rows: Sequence[Mapping[str, Cell]]
    note: str = ""

    @property
    def headings(self) -> list[str]:
        return [_HEADINGS.get(key, key.replace("_", " ").capitalize()) for key in self.rows[0]]

    @property
    def texts(self) -> list[list[str]]:
        return [[_show(cell) for cell in row.values()] for row in self.rows]

    def to_markdown(self) -> str:
        lines = [self.headings, ["---"] * len(self.headings), *self.texts]
        grid = "\n".join(f"| {' | '.join(map(markdown_text, line))} |" for line in lines)
        parts = f"## {markdown_text(self.title)}", grid, markdown_text(self.note)
        return "\n\n".join(filter(None, parts)) + "\n"

    def to_json(self) -> dict[str, Any]:
        rows = [
            {key: cell.to_json() if isinstance(cell, Spread) else cell for key, cell in row.items()}
            for row in self.rows
        ]
        return {"table": self.name, "title": self.title, "note": self.note, "rows": rows}


def _show(cell: Cell) -> str:
    return "-" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else str(cell)
