import shutil

import numpy as np
import pytest

from gridlore.continual.encoder import DEFAULT_ENCODER, Encoder, open_encoder, revision_of
from gridlore.errors import InputError, StoreError
from gridlore.inputs.saving import cache_folder


@pytest.fixture
def hub_folder(encoder):
    from gridlore.continual.encoder import _default_folder

    return _default_folder(None)


def test_vectors_equal_those_of_sentence_transformers(encoder, hub_folder):
    from sentence_transformers import SentenceTransformer

    texts = ["", "Breaker 7 öffnete sich.", "a b", "c d", "停电", "The pump runs dry. " * 90]
    expected = SentenceTransformer(str(hub_folder), device="cpu").encode(texts)
    assert np.abs(encoder.plain.encode(texts) - expected).max() < 1e-5


def test_the_two_poolings_never_meet_in_the_cache(encoder):
    texts = ["Opened the breaker to hide a fault."]
    passage, sentence = encoder.embed(texts), encoder.plain.embed(texts)
    assert np.array_equal(sentence, encoder.plain.encode(texts))
    assert 0.5 < (passage @ sentence.T).item() < 0.99


def test_an_interrupted_embedding_resumes_and_embeds_only_what_is_new(encoder):
    texts = ["resumed " + "word " * length for length in range(6)]

    def interrupt(done, total):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        encoder.embed(texts, interrupt)
    steps = []
    vectors = encoder.embed(texts, lambda done, total: steps.append((done, total)))
    assert steps == [(5, 6), (6, 6)]
    assert np.array_equal(vectors, encoder.encode(texts))


def test_a_folder_shares_the_revision_of_the_download_until_it_differs(encoder, hub_folder, tmp_path):
    folder = shutil.copytree(hub_folder, tmp_path / "copy")
    assert open_encoder(folder).revision == encoder.revision
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 128}')
    assert revision_of(folder) != encoder.revision
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="not a usable sentence-transformers model"):
        open_encoder(folder)


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(InputError, match=r"has no model\.safetensors"):
        open_encoder(tmp_path)


def test_an_index_is_never_read_with_another_encoder(encoder):
    with pytest.raises(InputError, match=f"built with the encoder 000000000000, but {DEFAULT_ENCODER}"):
        open_encoder(revision="0" * 64)


def test_a_revision_from_a_store_cannot_name_another_folder():
    with pytest.raises(StoreError, match="no encoder's revision"):
        open_encoder(revision="../elsewhere")


def test_a_damaged_cache_says_how_to_mend_it(tmp_path, monkeypatch):
    monkeypatch.setenv("GRIDLORE_CACHE", str(tmp_path))
    folder = cache_folder("encoders") / ("a" * 64)
    (folder / "onnx").mkdir(parents=True)
    (folder / "passage.sqlite").write_text("This is no database. " * 20)
    for use in (Encoder("a" * 64).embed, Encoder("a" * 64).encode):
        with pytest.raises(StoreError, match="Delete it"):
            use(["text"])
