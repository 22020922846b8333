from dataclasses import replace

import numpy as np

from gridlore.compiler import compile_sources
from gridlore.continual.building import build_index
from gridlore.continual.index import Index
from gridlore.continual.searching import index_bank, open_search
from gridlore.continual.succession import update_stored_index
from gridlore.continual.updating import update_index
from gridlore.knowledge.release import Example
from samples import bundle, link, technique


def prototype(store, model, key):
    index = Index.from_bytes(store.artefact(model))
    row = index.keys.index(key)
    return np.concatenate([index.learned.semantic[row], index.learned.lexical[[row]].toarray()[0]])


def test_an_update_is_a_child_that_knows_each_kind_of_change(catalogue, cli):
    parent = index_bank(catalogue, "cat@1")
    result = cli("update", "cat-index", "--bank", "cat@2", "--json").json
    assert (result["added"], result["changed"], result["removed"]) == (
        ["T9007"],
        ["T9002"],
        ["T9004", "T9005"],
    )
    assert (result["replacements"], result["new_accuracy"], result["current"]) == (
        {"T9005": "T9006"},
        1,
        True,
    )
    assert catalogue.model("cat-index").parent == parent.digest

    searcher = open_search(catalogue, "cat@2")
    assert len(catalogue.models()) == 2
    assert {hit.key for hit in searcher.search("scan", top=9)} == {
        "T9001",
        "T9002",
        "T9003",
        "T9006",
        "T9007",
    }
    assert searcher.search("they jammed the wifi")[0].key == "T9007"
    assert searcher.search("recorded a video")[0].key == "T9002"
    assert searcher.search("zorblat invoices")[0].key == "T9006"  # said only of the record that it replaces
    assert cli("verify").status == 0


def test_unchanged_prototypes_are_anchored_bit_for_bit(catalogue):
    index_bank(catalogue, "cat@1")
    update = update_stored_index(catalogue, "cat-index", "cat@2")
    same = {
        key: np.array_equal(prototype(catalogue, update.parent, key), prototype(catalogue, update.model, key))
        for key in ("T9001", "T9002", "T9003", "T9006")
    }
    assert same == {"T9001": True, "T9002": False, "T9003": True, "T9006": False}
    assert update.assessment.anchored == 2


def test_a_deprecated_record_can_return(catalogue, cli):
    index_bank(catalogue, "cat@2")
    assert cli("update", "cat", "--bank", "cat", "--json").json["returning"] == ["T9004"]
    assert open_search(catalogue, "cat@3").search("looked for open TCP services")[0].key == "T9004"


def test_a_respelt_key_keeps_its_prototype(catalogue, bundles, write):
    for item in bundles[0]["objects"]:
        if item.get("name") == "Disk Wipe":
            item["external_references"] = [{"source_name": "mitre-attack", "external_id": "T9999"}]
    catalogue.publish(compile_sources(write("respelt.json", bundles[0])), "cat", "1.1")
    index_bank(catalogue, "cat@1")
    update = update_stored_index(catalogue, "cat-index", "cat@1.1")
    assert np.array_equal(
        prototype(catalogue, update.parent, "T9003"), prototype(catalogue, update.model, "T9999")
    )


def test_an_update_that_forgets_is_kept_but_not_used(catalogue, cli, bundles, write):
    old = [item for item in bundles[0]["objects"] if item["type"] == "attack-pattern"]
    twins = [
        technique(f"T8{number}00", name=item["name"], description=item["description"])
        for number, item in enumerate(old)
    ]
    catalogue.publish(compile_sources(write("bare.json", bundle(*old))), "cat", "bare")
    # Each twin is also given its original's words as examples, so that it outranks the original.
    tool = {"type": "tool", "id": "tool--1", "name": "Spanner"}
    uses = [
        link("uses", tool, twin, id=f"{twin['id']}-{copy}", description=twin["description"])
        for twin in twins
        for copy in range(100)
    ]
    catalogue.publish(compile_sources(write("twins.json", bundle(*old, *twins, tool, *uses))), "cat", "twins")
    parent = index_bank(catalogue, "cat@bare")
    outcome = cli("update", "cat-index", "--bank", "cat@twins")
    assert outcome.status == 1
    assert "forgets too much" in outcome.err
    assert catalogue.model("cat-index") == parent
    assert catalogue.model("cat-index@2").parent == parent.digest
    assert "Indexing" in cli("search", "cat@twins", "anything").err
    assert cli("update", "cat-index", "--bank", "cat@twins", "--max-forgetting", 1).status == 0
    assert catalogue.model("cat-index").parent == parent.digest


def test_retention_is_measured_on_examples_that_are_held_out(catalogue, encoder):
    records = catalogue.records("cat@1")
    parent = build_index(records, (), encoder)
    # Each example is a number of its own, so an index that had been shown the probes would know them all.
    examples = [Example(str(n), records[n % 6].key, "", str(7919 * n + 100_000)) for n in range(300)]
    _, assessment = update_index(parent, records, examples, encoder)
    assert (assessment.unseen, assessment.probes, assessment.new_accuracy) == (True, 100, None)
    assert assessment.retention < 0.4


def test_examples_that_the_parent_has_counted_are_no_unseen_probes(catalogue, encoder):
    records = catalogue.records("cat@1")
    examples = [Example(str(n), records[n % 6].key, "", str(7919 * n + 100_000)) for n in range(300)]
    built = build_index(records, examples, encoder)
    parent = replace(built, studied=np.arange(len(built.passages)) < 12)  # as if anchored before they came
    assert not update_index(parent, records, examples, encoder)[1].unseen


def test_a_rewritten_record_loses_its_old_meaning(store, write):
    pump, relay = "Malicious activation of pump PU3", "Command injection to R1"
    for version, (first, second) in enumerate(((pump, relay), (relay, pump)), 1):
        source = write("plant.csv", f"id,name,description\na,A,{first}\nb,B,{second}\n")
        store.publish(compile_sources(source), "plant", str(version))
    index_bank(store, "plant@1")
    update = update_stored_index(store, "plant-index", "plant@2")
    now, of_pump, of_relay = (
        prototype(store, *at) for at in ((update.model, "b"), (update.parent, "a"), (update.parent, "b"))
    )
    assert now @ of_pump > now @ of_relay
    assert open_search(store, "plant@2").search("somebody started a pump")[0].key == "b"


def test_bridges_are_kept_unless_most_of_the_bank_is_new(catalogue, encoder):
    records, examples = catalogue.records("cat@1"), catalogue.examples("cat@1")
    whole, half = (build_index(part, examples, encoder) for part in (records, records[3:]))
    assert update_index(whole, records[1:], examples, encoder)[0].bridges is whole.bridges
    grown, _ = update_index(half, records, examples, encoder)
    assert len(grown.bridges.stems) > len(half.bridges.stems) > 0


def test_a_pointless_update_is_refused(catalogue, cli):
    catalogue.publish(compile_sources("builtin:sherlock"), "sherlock", "1")
    index_bank(catalogue, "cat@1")
    for name, bank, message in (
        ("cat-index", "cat@1", "already an index of cat@1"),
        ("cat-index", "sherlock", "shares no record"),
        ("absent", "cat@2", "no model absent"),
    ):
        outcome = cli("update", name, "--bank", bank)
        assert outcome.status == 2
        assert message in outcome.err
    assert len(catalogue.models()) == 1
