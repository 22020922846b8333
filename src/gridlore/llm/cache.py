"""Replies on disk, one small JSON file each, so that no request is paid for twice."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from gridlore.errors import InputError
from gridlore.inputs.saving import cache_folder, save_privately
from gridlore.llm.messages import Reply

_REPLY = TypeAdapter(Reply)


class ReplyCache:
    """A folder of replies, which several processes may share. It is always safe to delete."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or cache_folder("replies")
        try:
            # Replies quote their sources, which may describe a plant's weaknesses.
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{self.folder} cannot hold the model's replies ({error.strerror}). "
                "Name another folder with --llm-cache."
            ) from error

    def get(self, key: str) -> Reply | None:
        """Return the reply kept under a key. A damaged one counts as missing."""
        try:
            return _REPLY.validate_json(self._path(key).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def put(self, key: str, reply: Reply) -> None:
        """Keep a reply, whole or not at all."""
        save_privately(self._path(key), _REPLY.dump_json(reply))

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.json"
