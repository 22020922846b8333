"""Saving what gridlore writes for people, so that nothing is half-written and text stays text."""

import csv
import io
import os
import re
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import platformdirs

from gridlore.errors import InputError

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def save(path: Path | str, content: bytes) -> None:
    """Write a file whole or not at all. A failure leaves an earlier file of that name as it was."""
    path = Path(path)
    partial = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        if path.is_file():
            with path.open("rb") as existing:
                if existing.read(15) == b"SQLite format 3":
                    raise InputError(f"{path} is a database, and would be lost. Choose another file.")
        elif path.exists():  # A device or a pipe cannot be replaced, only written to.
            path.write_bytes(content)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}). Choose another place.") from error


def cache_folder(purpose: str) -> Path:
    """Return where to keep what only saves time: under ``GRIDLORE_CACHE``, or the user's cache folder."""
    return Path(os.environ.get("GRIDLORE_CACHE") or platformdirs.user_cache_dir("gridlore")) / purpose


def save_privately(path: Path, content: bytes) -> None:
    """Write a cache's file whole or not at all, for its owner alone. Threads and processes may race."""
    with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".part", delete=False) as file:
        file.write(content)
    Path(file.name).replace(path)


def markdown_text(text: str) -> str:
    """Return a text on one line, so that Markdown reads none of it as markup or as a link."""
    return re.sub(r"[\\`*_\[\]<>|~&$]|(?<=:)/(?=/)", r"\\\g<0>", " ".join(text.split()))


def spreadsheet(rows: Iterable[Sequence[object]]) -> bytes:
    """Return rows as CSV that spreadsheets open as UTF-8, and in which no text runs as a formula."""
    table = io.StringIO()
    # Quoting all text keeps a semicolon or a tab from starting a new cell under other regional settings.
    csv.writer(table, quoting=csv.QUOTE_NONNUMERIC).writerows([_inert(cell) for cell in row] for row in rows)
    return table.getvalue().encode("utf-8-sig")


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
