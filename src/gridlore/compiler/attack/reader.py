"""Techniques as drafts, retired techniques with their successors, and procedure examples."""

import re
from collections.abc import Iterable, Iterator, Mapping

from gridlore.compiler.attack.behaviours import behaviour
from gridlore.compiler.attack.bundle import StixObject, attack_reference, is_active, load_bundle, text
from gridlore.compiler.drafts import Draft, Passage, Reading, Selection
from gridlore.errors import InputError
from gridlore.knowledge.release import Example, Rejection, Retirement, SourceFile

_CITATION = r"\(Citation:"
_FIRST_SENTENCE = re.compile(
    rf"\S.{{19,}}?(?<!e\.g)(?<!i\.e)(?<!etc)(?<!U\.S)(?<!\bex)(?<!\bvs)"
    rf"[.!?](?=\s+[A-Z\[(<*]|{_CITATION}|\s*$)|\S.*"
)
# stix2 checks these. The rest are MITRE's own properties, which it would only wave through.
_STIX_PROPERTIES = (
    "type", "spec_version", "id", "created", "modified", "revoked",
    "name", "description", "kill_chain_phases",
)  # fmt: skip


def read(source: SourceFile, selection: Selection) -> Reading | None:
    """Return a draft for each active technique and sub-technique, or none if this is no STIX bundle."""
    objects = load_bundle(source)
    if objects is None:
        return None
    if selection != Selection():
        raise InputError(f"{source.name} is an ATT&CK release. --select and --as-of are for standards only.")
    # Old mitigations carry T-numbers too, so the type decides.
    techniques = {key: item for key, item in objects.items() if item.get("type") == "attack-pattern"}
    relationships = [item for item in objects.values() if item.get("type") == "relationship"]
    reading = Reading(retirements=list(_retirements(techniques, relationships)))
    for identity, technique in techniques.items():
        if is_active(technique):
            try:
                reading.drafts.append(_draft(source, technique))
            except ValueError as error:
                reading.rejections.append(Rejection(source.name, identity, str(error)))
    keys = {draft.fields["identity"]: draft.fields["key"] for draft in reading.drafts}
    reading.examples.extend(_examples(objects, relationships, keys))
    return reading


def passages(source: SourceFile) -> Mapping[str, str]:
    """Return each object's description by its STIX id."""
    return {identity: text(item, "description") for identity, item in (load_bundle(source) or {}).items()}


def creation_dates(sources: Iterable[SourceFile]) -> dict[str, str]:
    """Return when each object was first written, by its STIX id. A source that is no bundle adds nothing."""
    bundles = (load_bundle(source) or {} for source in sources)
    return {identity: text(item, "created") for objects in bundles for identity, item in objects.items()}


def _draft(source: SourceFile, technique: StixObject) -> Draft:
    reference = attack_reference(technique)
    key, description = text(reference, "external_id"), text(technique, "description")
    quote = _FIRST_SENTENCE.search(description)
    if not key or not quote:
        raise ValueError(f"the technique has no {'description' if key else 'ATT&CK id'}")
    _validate(technique, reference)
    # ICS tactics ended in -ics until release 12.1, and "None" has stood for no platform.
    tactics = sorted(
        {str(phase["phase_name"]).removesuffix("-ics") for phase in technique.get("kill_chain_phases") or ()}
    )
    platforms = technique.get("x_mitre_platforms") or []
    if not isinstance(platforms, list):
        raise ValueError("x_mitre_platforms is not a list")
    fields = {
        "identity": technique["id"],
        "key": key,
        "name": technique["name"],
        "description": description,
        "kind": "attack",
        "family": "-".join(re.findall("[a-z0-9]+", tactics[0].lower())) if tactics else "unspecified",
        "technique": {"tactics": tactics, "platforms": sorted(set(map(str, platforms)) - {"None"})},
        **behaviour(text(technique, "name"), tactics),
    }
    url, modified = text(reference, "url") or None, text(technique, "modified") or None
    passage = Passage(source, "catalogue", technique["id"], description, technique["id"], url, modified)
    return Draft(passage, quote[0].rstrip(), fields)


def _validate(technique: StixObject, reference: StixObject) -> None:
    """Have stix2 check all that a record is made from. A faulty CAPEC or citation entry is none of that."""
    import stix2

    properties = {name: technique[name] for name in _STIX_PROPERTIES if name in technique}
    if not text(technique, "id"):  # stix2 would make one up
        raise ValueError("the technique has no STIX id")
    version = stix2.v21 if "spec_version" in properties else stix2.v20
    try:
        version.AttackPattern(**properties, external_references=[reference], allow_custom=True)
    except (stix2.exceptions.STIXError, ValueError, TypeError) as error:
        raise ValueError(f"not valid STIX ({str(error)[:200]})") from error


def _retirements(techniques: dict[str, StixObject], relationships: list[StixObject]) -> Iterator[Retirement]:
    # Active relationships come last, so that they win over withdrawn ones.
    revocations = sorted(
        (r for r in relationships if r.get("relationship_type") == "revoked-by"), key=is_active
    )
    successors = {
        text(link, "source_ref"): text(link, "target_ref")
        for link in revocations
        if text(link, "target_ref") in techniques
        and techniques.get(text(link, "source_ref"), {}).get("revoked")
    }
    keys = {identity: text(attack_reference(item), "external_id") for identity, item in techniques.items()}
    for identity, technique in techniques.items():
        if not is_active(technique):
            last, seen = identity, set()
            while last in successors and last not in seen:
                seen.add(last)
                last = successors[last]
            yield Retirement(
                identity=identity,
                key=keys[identity] or identity,
                name=text(technique, "name"),
                reason="revoked" if technique.get("revoked") else "deprecated",
                replaced_by=keys.get(successors.get(identity, "")) or None,
                use=keys[last] if is_active(techniques[last]) else None,
            )


def _examples(
    objects: dict[str, StixObject], relationships: list[StixObject], keys: dict[str, str]
) -> Iterator[Example]:
    for link in relationships:
        target, description = text(link, "target_ref"), text(link, "description")
        if link.get("relationship_type") == "uses" and target in keys and description and is_active(link):
            actor = objects.get(text(link, "source_ref"), {})
            yield Example(text(link, "id"), keys[target], text(actor, "name"), description)
