"""Exporting a sentence-transformers model to ONNX, once, and checking the export against the original."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer
from torch.nn.functional import normalize
from transformers.utils import logging as transformers_logging

from gridlore.errors import InputError

# Of other lengths than the traced batch: accents, capitals, and more tokens than any encoder reads.
_PROBES = ("Trip.", "The RTU at Zürich reported a frozen voltage.", "An operator opened breaker 7. " * 120)
_TOLERANCE = 1e-4
_LEAD = 6.0  # tokens, after which one weighs 1/e of the first


class _Unpadded(torch.nn.Module):
    """Gives the two kinds of vector that ``encoder.Pooling`` names."""

    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        mask = torch.ones_like(ids)
        features = self.model({"input_ids": ids, "attention_mask": mask})
        layers = features["all_layer_embeddings"]  # each of shape (texts, tokens, width)
        weights = torch.exp(-mask.cumsum(dim=1) / _LEAD)[..., None]
        whole, lead = layers[-1].sum(dim=1), (layers[len(layers) // 2] * weights).sum(dim=1)
        return normalize(features["sentence_embedding"]), normalize(normalize(whole) + normalize(lead))


def export_encoder(source: Path, target: Path) -> None:
    """Write the ONNX model and its tokenizer into the new folder ``target``, whole or not at all.

    Raises:
        InputError: The model cannot be loaded, or its export gives other vectors.
    """
    model = _load(source)
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(model.max_seq_length)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch) / target.name
        draft.mkdir()
        tokenizer.save(str(draft / "tokenizer.json"))
        _trace(model, draft / "encoder.onnx")
        gap = _largest_gap(model, tokenizer, draft / "encoder.onnx")
        if not gap < _TOLERANCE:
            raise InputError(f"{source}: its ONNX export departs from it by {gap:.2g}. Use another encoder.")
        try:
            draft.rename(target)
        except OSError:
            if not target.is_dir():  # If it is, another process finished the same export first.
                raise


def _load(source: Path) -> SentenceTransformer:
    transformers_logging.disable_progress_bar()
    options = {"attn_implementation": "eager", "use_safetensors": True}
    try:
        return SentenceTransformer(
            str(source),
            device="cpu",
            local_files_only=True,
            model_kwargs=options,
            config_kwargs={"output_hidden_states": True},
        )
    except Exception as error:  # Each library that reads a part of the folder has its own errors.
        raise InputError(f"{source} is not a usable sentence-transformers model: {error}") from error


def _trace(model: SentenceTransformer, path: Path) -> None:
    with warnings.catch_warnings():
        # The tracer warns that it may not carry over to other shapes; the probes check that it does.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _Unpadded(model).eval(),
            (torch.ones((2, 9), dtype=torch.int64),),
            str(path),
            input_names=["ids"],
            output_names=["sentence", "passage"],
            dynamic_axes={
                "ids": {0: "texts", 1: "tokens"},
                "sentence": {0: "texts"},
                "passage": {0: "texts"},
            },
            opset_version=17,
            dynamo=False,
        )
    # Weights in a file of their own are mapped and not copied, which starts a session three times as fast.
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="encoder.weights")


def _largest_gap(model: SentenceTransformer, tokenizer: Tokenizer, path: Path) -> float:
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    originals = model.encode(list(_PROBES), normalize_embeddings=True, show_progress_bar=False)
    gaps = []
    for text, original in zip(_PROBES, originals, strict=True):
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        with torch.inference_mode():
            _, passage = _Unpadded(model)(torch.from_numpy(ids))
        gaps.append(np.hstack(session.run(None, {"ids": ids})) - np.hstack([original, passage[0].numpy()]))
    return float(np.abs(gaps).max())
