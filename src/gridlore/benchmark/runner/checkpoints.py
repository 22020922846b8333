"""The results of an unfinished run on disk: JSON and plain arrays, never pickles."""

import io
import json
import shutil
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from gridlore.errors import InputError
from gridlore.inputs.saving import save_privately
from gridlore.knowledge.hashing import sha256

Result = dict[str, Any]
"""What a job returns. Each value is a JSON value or an array of numbers."""

_PLAIN = "plain values"


def encode(result: Result) -> bytes:
    """Return a result as a NumPy archive."""
    arrays: Result = {name: value for name, value in result.items() if isinstance(value, np.ndarray)}
    plain = json.dumps({name: value for name, value in result.items() if name not in arrays})
    archive = io.BytesIO()
    arrays[_PLAIN] = np.frombuffer(plain.encode(), np.uint8)
    np.savez(archive, **arrays)
    return archive.getvalue()


def decode(content: bytes) -> Result:
    """Undo ``encode``."""
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        arrays = dict(archive)
    return json.loads(arrays.pop(_PLAIN).tobytes()) | arrays


class Checkpoints:
    """A folder with a file for each finished job. It is always safe to delete."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, job: str) -> Result | None:
        """Return a job's result. A damaged one counts as missing."""
        try:
            return decode(self._path(job).read_bytes())
        except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile):
            return None

    def put(self, job: str, content: bytes) -> None:
        """Keep an encoded result, whole or not at all."""
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            save_privately(self._path(job), content)
        except OSError as error:
            raise InputError(
                f"{self._folder.parent} cannot hold the finished jobs ({error.strerror}). "
                "Name another folder with --checkpoints."
            ) from error

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _path(self, job: str) -> Path:
        return self._folder / f"{sha256(job.encode())[:32]}.npz"
