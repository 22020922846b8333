"""A diff between two versions, for people: as table rows, as Markdown, and word by word."""

import json
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, Literal

from gridlore.inputs.saving import markdown_text
from gridlore.knowledge.changes import Changed, Diff, Removed

Piece = tuple[Literal["same", "removed", "added"], str]

_CONTEXT_WORDS = 8  # kept on either side of an edit


def diff_summary(diff: Diff) -> str:
    """Return the four counts as a phrase."""
    counts = {"added": len(diff.added), "removed": len(diff.removed), "changed": len(diff.changed)}
    return ", ".join(f"{count} {word}" for word, count in (counts | {"unchanged": diff.unchanged}).items())


def diff_rows(diff: Diff) -> list[tuple[str, str, str, str]]:
    """Return the kind of change, the key, the name and the detail of each record that differs."""
    return [
        *(("added", added.key, added.name, "returning" if added.returning else "") for added in diff.added),
        *(("removed", removed.key, removed.name, fate(removed)) for removed in diff.removed),
        *(("changed", changed.key, changed.name, ", ".join(edits(changed))) for changed in diff.changed),
    ]


def diff_markdown(diff: Diff, old: str, new: str) -> str:
    """Return a changelog that shows each edit. The sources' text is escaped, so it stays text."""
    lines = [f"# {markdown_text(old)} to {markdown_text(new)}", "", f"{diff_summary(diff)}."]
    for title in ("added", "removed"):
        if rows := [row[1:] for row in diff_rows(diff) if row[0] == title]:
            lines += ["", f"## {title.capitalize()}", "", "| key | name | note |", "| --- | --- | --- |"]
            lines += (f"| {' | '.join(map(markdown_text, row))} |" for row in rows)
    if diff.changed:
        lines += ["", "## Changed"]
    marks = {"same": "", "removed": "~~", "added": "**"}
    for changed in diff.changed:
        lines += ["", f"### {markdown_text(changed.key)} {markdown_text(changed.name)}", ""]
        for path, pieces in edits(changed).items():
            lines.append(
                f"- `{path}`: "
                + " ".join(f"{marks[kind]}{markdown_text(text)}{marks[kind]}" for kind, text in pieces)
            )
    return "\n".join(lines)


def fate(removed: Removed) -> str:
    """Return why a record is gone, and what to use instead."""
    successor = f", replaced by {removed.replaced_by}" if removed.replaced_by else ""
    onward = f", now {removed.use}" if removed.use not in (None, removed.replaced_by) else ""
    return removed.reason + successor + onward


def edits(changed: Changed) -> dict[str, Iterator[Piece]]:
    """Return the edit at each path. What merely follows from another edit is left out, unless it is all."""
    follows = ("produced_by", "source.quote") if "description" in changed.values else ("produced_by",)
    paths = [path for path in changed.values if not path.startswith(follows)] or list(changed.values)
    return {path: _edit(changed.values[path]["old"], changed.values[path]["new"]) for path in paths}


def _edit(old: Any, new: Any) -> Iterator[Piece]:
    before, after = _words(old), _words(new)
    if before == after:
        yield "same", "only the spacing differs"
        return
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(
        None, before, after, autojunk=False
    ).get_opcodes():
        gone, come = before[old_start:old_end], after[new_start:new_end]
        if tag == "equal":
            if len(gone) > 2 * _CONTEXT_WORDS:
                head = gone[:_CONTEXT_WORDS] if old_start else []
                gone = [*head, "\u2026", *(gone[-_CONTEXT_WORDS:] if old_end < len(before) else [])]
            yield "same", " ".join(gone)
            continue
        if gone:
            yield "removed", " ".join(gone)
        if come:
            yield "added", " ".join(come)


def _words(value: Any) -> list[str]:
    """Cut a value into the units that are compared: the words of a text, or the items of a list."""
    if isinstance(value, str):
        return value.split()
    items = value if isinstance(value, list) else [] if value is None else [value]
    return [f"[{item}]" if isinstance(item, str) else json.dumps(item, ensure_ascii=False) for item in items]
