"""Updating a stored index, so that the result is a new model with the old one as its parent."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from gridlore.callbacks import Notice, Progress
from gridlore.compiler.attack import creation_dates
from gridlore.continual.encoder import open_encoder
from gridlore.continual.index import Index
from gridlore.continual.searching import index_lineage, is_index
from gridlore.continual.updating import Assessment, update_index
from gridlore.errors import InputError
from gridlore.knowledge.changes import Diff
from gridlore.knowledge.release import Example
from gridlore.store import Model, Store, Version

# On 300 probes, an update that forgets nothing moves retention by up to about 0.03 either way.
MAX_FORGETTING = 0.05


@dataclass(frozen=True)
class IndexUpdate:
    """A stored update. ``current`` is false if it forgot too much, and the parent is then still in use."""

    model: Model
    parent: Model
    current: bool
    assessment: Assessment
    diff: Diff

    def to_json(self) -> dict[str, Any]:
        return {
            "model": self.model.name,
            "number": self.model.number,
            "digest": self.model.digest,
            "parent": self.parent.digest,
            "current": self.current,
            **asdict(self.assessment),
            "forgetting": self.assessment.forgetting,
            "added": [entry.key for entry in self.diff.added],
            "changed": [entry.key for entry in self.diff.changed],
            "removed": [entry.key for entry in self.diff.removed],
            "returning": [entry.key for entry in self.diff.added if entry.returning],
            "replacements": {entry.key: entry.use for entry in self.diff.removed if entry.use},
        }


def update_stored_index(
    store: Store,
    name: str,
    bank: str,
    *,
    encoder: Path | None = None,
    seed: int = 0,
    max_forgetting: float = MAX_FORGETTING,
    progress: Progress | None = None,
    notify: Notice | None = None,
) -> IndexUpdate:
    """Move the index ``name`` to ``bank@version``.

    Raises:
        InputError: The model is no index, is at that version already, or shares no record with it.
    """
    parent, new = store.model(name), store.version(bank)
    if not is_index(parent):
        raise InputError(f"{parent} is not an index. `gridlore models` lists the models.")
    old = store.version("{bank}@{version}".format(**parent.banks[0]))
    if old == new:
        raise InputError(f"{parent} is already an index of {new}. Name another version with --bank.")
    diff = store.diff(old, new)
    if not (diff.unchanged or diff.changed or old.bank == new.bank):
        raise InputError(f"{new} shares no record with {old}. Run `gridlore index {new}` instead.")

    index = Index.from_bytes(store.artefact(parent))
    heirs = {entry.key: entry.use for entry in diff.removed if entry.use}
    index, assessment = update_index(
        index,
        store.records(new),
        _with_inherited(store, old, new, heirs),
        open_encoder(encoder, index.encoder, notify),
        heirs=heirs.values(),
        created=creation_dates(store.sources(new)),
        seed=seed,
        progress=progress,
    )
    current = round(assessment.forgetting, 9) <= max_forgetting
    lineage = index_lineage(index, seed) | {"update": asdict(assessment), "max_forgetting": max_forgetting}
    model = store.add_model(
        parent.name, index.to_bytes(), banks=[new], lineage=lineage, parent=parent, current=current
    )
    return IndexUpdate(model, parent, current, assessment, diff)


def _with_inherited(store: Store, old: Version, new: Version, heirs: dict[str, str]) -> list[Example]:
    """Return the new version's examples, and those of revoked records that the source did not move."""
    examples = store.examples(new)
    moved = {example.identity for example in examples} | {example.text for example in examples}
    return examples + [
        replace(example, key=heirs[example.key])
        for example in (store.examples(old) if heirs else ())
        if example.key in heirs and moved.isdisjoint((example.identity, example.text))
    ]
