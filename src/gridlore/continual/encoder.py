"""The frozen sentence encoder, run through ONNX so that a query never waits for torch.

An encoder's revision is a hash of its files, so a download and a copy in a folder share one cache.
"""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gridlore.callbacks import Notice, Progress
from gridlore.continual.vector_cache import VectorCache
from gridlore.errors import InputError, ServiceError, StoreError
from gridlore.inputs.saving import cache_folder

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_DEFAULT_COMMIT = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
_DOWNLOADED = ["*.json", "model.safetensors", "vocab.txt"]
# The files that decide what vector a text gets.
_DECISIVE = (
    "model.safetensors",
    "config.json",
    "tokenizer.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
)
_TOKENS_PER_BATCH = 1024

Vectors = NDArray[np.float32]
Pooling = Literal["passage", "sentence"]
"""A sentence vector is the model's own. A passage vector, which an index uses, adds the opening words as the
middle layer reads them: a text says first what was done, and the last layer blurs which words it used.
"""


class Encoder:
    """Maps texts to unit vectors. Get one from ``open_encoder``."""

    def __init__(self, revision: str, pooling: Pooling = "passage") -> None:
        if not re.fullmatch("[0-9a-f]{64}", revision):  # It becomes a path, and may come from any store.
            raise StoreError(f"{revision[:70]!r} is no encoder's revision. Run `gridlore index` again.")
        self.revision, self._pooling = revision, pooling
        folder = cache_folder("encoders") / revision
        self.export_folder, self.vectors_file = folder / "onnx", folder / f"{pooling}.sqlite"

    @property
    def exported(self) -> bool:
        return self.export_folder.is_dir()

    @cached_property
    def plain(self) -> "Encoder":
        """The same model with its own pooling, as the paper uses it."""
        return Encoder(self.revision, "sentence")

    def encode(self, texts: Sequence[str]) -> Vectors:
        """Return a vector for each of one or more texts. Nothing is kept: this is for users' queries."""
        found: dict[str, Vectors] = {}
        for batch, vectors in self._batches(list(dict.fromkeys(texts))):
            found.update(zip(batch, vectors, strict=True))
        return np.stack([found[text] for text in texts])

    def embed(self, texts: Sequence[str], progress: Progress | None = None) -> Vectors:
        """Like ``encode``, through the cache. Each batch is saved, so an interrupted call resumes."""
        with VectorCache(self.vectors_file) as cache:
            found = cache.get(texts)
            missing = [text for text in dict.fromkeys(texts) if text not in found]
            total = len(found) + len(missing)
            for batch, vectors in self._batches(missing):
                cache.put(batch, vectors)
                found.update(zip(batch, vectors, strict=True))
                if progress:
                    progress(len(found), total)
        return np.stack([found[text] for text in texts])

    def _batches(self, texts: list[str]) -> Iterator[tuple[list[str], Vectors]]:
        # A batch holds texts of one length, so nothing is padded and no text affects another.
        by_length: dict[int, list[tuple[str, list[int]]]] = defaultdict(list)
        for text in texts:
            ids = self._tokenizer.encode(text).ids
            by_length[len(ids)].append((text, ids))
        for length, group in by_length.items():
            size = max(1, _TOKENS_PER_BATCH // length)
            for start in range(0, len(group), size):
                batch, rows = zip(*group[start : start + size], strict=True)
                yield list(batch), self._session.run([self._pooling], {"ids": np.array(rows, np.int64)})[0]

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        return self._load("tokenizer.json", Tokenizer.from_file)

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        threads = os.environ.get("OMP_NUM_THREADS", "")
        options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
        # Spinning threads would take the cores from numpy, which scores straight afterwards.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        start = partial(
            onnxruntime.InferenceSession, sess_options=options, providers=["CPUExecutionProvider"]
        )
        return self._load("encoder.onnx", start)

    def _load(self, name: str, loader: Callable[[str], Any]) -> Any:
        export = self.export_folder
        try:
            return loader(str(export / name))
        except Exception as error:  # Both libraries raise plain exceptions.
            raise StoreError(f"The cache {export} is damaged. Delete it and it is made again.") from error


def open_encoder(
    folder: Path | None = None, revision: str | None = None, notify: Notice | None = None
) -> Encoder:
    """Return the encoder in a sentence-transformers folder, or else MiniLM, which is downloaded once.

    Args:
        revision: The revision that an index was built with. If it is in the cache, nothing else is read.
        notify: Told before anything is downloaded.

    Raises:
        InputError: The folder holds no usable encoder, or another one than ``revision``.
        ServiceError: The download failed.
    """
    if revision and Encoder(revision).exported:
        return Encoder(revision)
    source = folder or _default_folder(notify)
    encoder = Encoder(revision_of(source))
    if revision and encoder.revision != revision:
        raise InputError(
            f"The index was built with the encoder {revision[:12]}, but {folder or DEFAULT_ENCODER} is "
            f"{encoder.revision[:12]}. Give the folder of the first with --encoder."
        )
    if not encoder.exported:
        from gridlore.continual.export import export_encoder

        export_encoder(source, encoder.export_folder)
    return encoder


def revision_of(folder: Path) -> str:
    """Return the SHA-256 that names the encoder in a folder."""
    digest = hashlib.sha256()
    for name in _DECISIVE:
        if not (folder / name).is_file():
            raise InputError(
                f"{folder} has no {name}. An encoder is a folder that sentence-transformers saved, "
                f"such as a copy of {DEFAULT_ENCODER}."
            )
        with (folder / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _default_folder(notify: Notice | None) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    cached = [try_to_load_from_cache(DEFAULT_ENCODER, name, revision=_DEFAULT_COMMIT) for name in _DECISIVE]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    if notify:
        notify(f"Downloading the encoder {DEFAULT_ENCODER} (91 MB) from Hugging Face, once.")
    try:
        return Path(snapshot_download(DEFAULT_ENCODER, revision=_DEFAULT_COMMIT, allow_patterns=_DOWNLOADED))
    except Exception as error:  # The hub's client passes on the errors of whichever HTTP library it uses.
        raise ServiceError(
            f"Could not download {DEFAULT_ENCODER} ({type(error).__name__}). Without a network, copy that "
            "model to a folder and give it with --encoder or GRIDLORE_ENCODER."
        ) from error
