"""A trained detector as one safetensors file: JSON, arrays and ONNX graphs. Nothing in it is code."""

import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from gridlore.errors import StoreError
from gridlore.knowledge.record import Record

FORMAT = 2


@dataclass(frozen=True)
class Citation:
    """What an alert says about a record, kept in the model so that scoring needs no bank."""

    bank: str
    version: str
    identity: str
    key: str
    digest: str
    name: str
    kind: str
    family: str
    assets: list[str]
    related: list[str]
    source: dict[str, Any]


@dataclass(frozen=True)
class BankRecord:
    """A record, and the bank version that it was taken from."""

    bank: str
    version: str
    record: Record

    def cite(self) -> Citation:
        record = self.record
        return Citation(
            self.bank, self.version, record.identity, record.key, record.digest, record.name, record.kind,
            record.family, list(record.assets), list(record.related),
            record.source.model_dump(mode="json", include={"document", "record", "url", "sha256", "quote"}),
        )  # fmt: skip


@dataclass(frozen=True)
class Artefact:
    """All that a recipe needs to score rows.

    Attributes:
        signals: The columns of a row, in order.
        threshold: A score at or above this is an alarm.
        quiet_seconds: An incident closes once no row has been an alarm for longer than this.
        citations: The records that an alert can name, in the order of the prototypes.
        parameters: How many numbers were learned.
        settings: The recipe's own JSON values.
        networks: ONNX graphs, by name.
    """

    recipe: str
    signals: tuple[str, ...]
    threshold: float
    quiet_seconds: float
    citations: tuple[Citation, ...]
    parameters: int
    settings: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    networks: dict[str, bytes] = field(default_factory=dict)

    def to_bytes(self) -> bytes:
        """Return the file. The same model always gives the same bytes."""
        manifest = {name: value for name, value in vars(self).items() if name not in ("arrays", "networks")}
        text = json.dumps({"format": FORMAT, **manifest}, default=vars, sort_keys=True, allow_nan=False)
        blobs = {"manifest": text.encode()} | {
            f"network/{name}": graph for name, graph in self.networks.items()
        }
        return safetensors.numpy.save(
            {name: np.frombuffer(blob, np.uint8) for name, blob in blobs.items()}
            | {f"array/{name}": np.require(array, requirements="C") for name, array in self.arrays.items()}
        )

    @classmethod
    def from_bytes(cls, content: bytes) -> "Artefact":
        """Read what ``to_bytes`` wrote.

        Raises:
            StoreError: The bytes are no detector, or one of another format.
        """
        try:
            tensors = safetensors.numpy.load(content)
            manifest = json.loads(tensors["manifest"].tobytes())
            written_as = manifest.pop("format")
            if written_as != FORMAT:
                raise StoreError(
                    f"The model has format {written_as}, and this gridlore reads {FORMAT}. Train it again."
                )
            manifest["signals"] = tuple(manifest["signals"])
            manifest["citations"] = tuple(Citation(**citation) for citation in manifest["citations"])
            networks = {name: blob.tobytes() for name, blob in under("network/", tensors).items()}
            return cls(**manifest, arrays=under("array/", tensors), networks=networks)
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise StoreError("The model is not a detector. Name one that `gridlore train` made.") from error


def under(prefix: str, arrays: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Return the arrays whose names start with ``prefix``, without it."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
