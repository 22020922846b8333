"""A stored index that every later release must read. It is that of cat@1, updated to cat@2."""

import lzma
from pathlib import Path

import pytest

from gridlore.continual.searching import open_search

FORMATS = Path(__file__).parent / "formats"


@pytest.fixture
def stored(catalogue, encoder):
    content = lzma.decompress((FORMATS / "2.safetensors.xz").read_bytes())
    lineage = {"task": "index", "format": 2, "encoder": encoder.revision, "seed": 0}
    return catalogue.add_model("cat-index", content, banks=[catalogue.version("cat@2")], lineage=lineage)


def test_an_index_of_format_2_gives_the_scores_that_it_always_gave(catalogue, stored):
    hits = open_search(catalogue, "cat@2").search("it stole a picture and wiped the logs")
    assert [hit.key for hit in hits] == ["T9003", "T9002", "T9001", "T9006", "T9007"]
    assert [hit.score for hit in hits] == pytest.approx([0.9038, 0.07041, 0.01129, 0.009856, 0.004673], 0.01)
    assert catalogue.models() == [stored]


def test_an_index_of_format_2_can_be_updated(catalogue, cli, stored):
    result = cli("update", "cat-index", "--bank", "cat@3", "--json").json
    assert (result["parent"], result["current"], result["returning"]) == (stored.digest, True, ["T9004"])
    assert result["anchored"] == 2
    searcher = open_search(catalogue, "cat@3")
    assert len(catalogue.models()) == 2
    assert searcher.search("looked for open TCP services")[0].key == "T9004"
    assert searcher.search("they ran hydra")[0].key == "T9001"
    assert cli("verify").status == 0
