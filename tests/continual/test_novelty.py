import numpy as np
import pytest

from gridlore.compiler import compile_sources
from gridlore.continual.building import build_index
from gridlore.continual.novelty import exposures
from gridlore.continual.searching import open_search
from gridlore.continual.succession import update_stored_index
from gridlore.knowledge.release import Example


def favoured(index):
    return [key for key, bonus in zip(index.keys, index.bonus, strict=True) if bonus]


def test_a_built_index_favours_a_record_that_is_newer_than_the_examples(store, bundles, write, encoder):
    for item in bundles[1]["objects"]:
        if item.get("relationship_type") == "uses":
            item["created"] = "2022-05-01T00:00:00.000Z"
        elif item.get("name") == "Jam Radio":
            item["created"] = item["modified"] = "2023-01-01T00:00:00.000Z"
    store.publish(compile_sources(write("dated.json", bundles[1])), "cat", "2")
    dated = open_search(store, "cat@2")
    assert favoured(dated.index) == ["T9007"]  # T9006 has no examples either, but it is old.
    assert favoured(build_index(store.records("cat@2"), store.examples("cat@2"), encoder)) == []


def test_an_update_knows_what_is_new_without_dates(catalogue):
    assert favoured(open_search(catalogue, "cat@1").index) == []
    update_stored_index(catalogue, "cat-index", "cat@2")
    assert favoured(open_search(catalogue, "cat@2").index) == ["T9007"]


def test_exposure_is_the_share_of_later_examples_and_an_unknown_date_makes_nothing_new(catalogue):
    records = catalogue.records("cat@1")[:3]
    examples = [Example(name, records[0].key, "", "Seen.") for name in "abcd"]
    created = {"a": "2020", "b": "2021", "c": "2023", "d": ""}
    created |= {records[0].identity: "2019", records[1].identity: "2022"}
    assert exposures(records, examples, created) == pytest.approx([1, 0.5, 1])
    assert np.array_equal(exposures(records, [], created), [1, 1, 1])
