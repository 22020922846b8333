"""Fit the ranker that ships in gridlore/continual/ranker.json, on Enterprise ATT&CK up to 16.1.

Each episode indexes the procedure examples that one release already had, and asks for those that the
next one added. Others hold out all that is said of some groups and software. Small banks with few examples
or none are drawn from the same data, so that the ranker also suits a plant's descriptions or a standard.
Nothing here reads 18.1, ICS or TRAM.

    python benchmarks/fit_ranker.py --last 14.1 --output dev.json   # leaves 14.1 to 16.1 for development
    python benchmarks/fit_ranker.py                                 # the shipped ranker
"""

import argparse
import json
from collections.abc import Iterator
from itertools import compress, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from timing import data_folder

from gridlore.benchmark.retrieval.releases import Releases
from gridlore.compiler.attack import creation_dates
from gridlore.continual.building import build_index
from gridlore.continual.encoder import Encoder, open_encoder
from gridlore.continual.ranking import signals
from gridlore.continual.text import anonymous
from gridlore.knowledge.record import Record
from gridlore.knowledge.release import Example

VERSIONS = ["8.0", "10.1", "12.1", "14.1", "16.1"]
SHIPPED = Path(__file__).parent.parent / "src" / "gridlore" / "continual" / "ranker.json"
# Records, and the share of their examples that is known.
SMALL_BANKS = ((6, 0), (8, 0), (12, 0), (30, 0), (100, 0), (250, 0), (30, 0.1), (80, 0.03), (80, 0.15))
CANDIDATES, STRANGERS, HIDDEN, MEMBERS, EPOCHS = 24, 8, 48, 4, 12
FOLDS, LATEST_REPEATS = 4, 3


class Episode(NamedTuple):
    records: list[Record]
    known: list[Example]
    asked: list[Example]
    created: dict[str, str]
    weight: float


def episodes(releases: Releases, last: str, generator: np.random.Generator) -> Iterator[Episode]:
    """All wording is that of ``last``, so that one release is embedded and not five."""
    bank = releases.get("enterprise", last)
    dates = creation_dates(bank.sources)
    versions = VERSIONS[: VERSIONS.index(last) + 1]
    for number, (old, new) in enumerate(pairwise(releases.get("enterprise", v) for v in versions), 1):
        old_keys, new_keys = ({record.key for record in release.records} for release in (old, new))
        before, after = ({example.identity for example in release.examples} for release in (old, new))
        records = [record for record in bank.records if record.key in new_keys]
        known = [
            example for example in bank.examples if example.identity in before and example.key in old_keys
        ]
        asked = [example for example in bank.examples if example.identity in after - before]
        # Later reports are harder, and the latest are most like the next ones.
        for _ in range(LATEST_REPEATS if number == len(versions) - 1 else 1):
            yield recast(Episode(records, known, asked, dates, float(number)), generator)
        for size, share in SMALL_BANKS:
            few = [
                records[row] for row in generator.choice(len(records), min(size, len(records)), replace=False)
            ]
            kept = generator.random(len(known)) < share
            others = [*compress(known, ~kept), *asked]
            evenly = {(example.key, generator.integers(4)): example for example in others}
            yield Episode(few, list(compress(known, kept)), list(evenly.values()), dates, 1.0)
    folds = {actor: generator.integers(FOLDS) for actor in sorted({e.actor for e in bank.examples})}
    for fold in range(FOLDS):
        known = [example for example in bank.examples if folds[example.actor] != fold]
        asked = [example for example in bank.examples if folds[example.actor] == fold]
        yield recast(Episode(list(bank.records), known, asked, dates, 2.0), generator)


def recast(episode: Episode, generator: np.random.Generator) -> Episode:
    """Few reports are about techniques without examples, so some others lose theirs. Most pass for new."""
    chosen = [record for record in episode.records if generator.random() < 0.04]
    keys = {record.key for record in chosen}
    return episode._replace(
        known=[example for example in episode.known if example.key not in keys],
        created=episode.created | {record.identity: "9999" for record in chosen if generator.random() < 0.85},
    )


def lists(episode: Episode, encoder: Encoder, generator: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Return each query's signals for its own record and then for rivals, their offsets, and a weight."""
    records, known, asked, created, weight = episode
    index = build_index(records, known, encoder, created=created)
    asked = [example for example in asked if example.key in index.keys and anonymous(example.text)]
    texts = [anonymous(example.text) for example in asked]
    found = signals(index, texts, encoder.embed(texts))
    answers = np.array([[index.keys.index(example.key)] for example in asked])
    # The rivals are those that lead by their description (signal 8) or their learned prototypes (11),
    # with a little for their popularity (25).
    threat = np.maximum(found[..., 8], 2 * found[..., 11]) + 0.1 * found[..., 25]
    np.put_along_axis(threat, answers, -np.inf, axis=1)
    order = np.argsort(-threat, axis=1)[:, :-1]
    rivals = np.hstack(
        [order[:, :CANDIDATES], generator.permuted(order[:, CANDIDATES:], axis=1)[:, :STRANGERS]]
    )
    chosen = np.take_along_axis(found, np.hstack([answers, rivals])[..., None], axis=1)
    padding = 1 + CANDIDATES + STRANGERS - chosen.shape[1]
    # Each stranger stands for its share of the records that were not drawn, and padding for none.
    offsets = np.zeros((len(asked), 1 + CANDIDATES + STRANGERS), "f4")
    offsets[:, -STRANGERS:] = np.log(max(1, (len(records) - 1 - CANDIDATES) / STRANGERS))
    offsets[:, chosen.shape[1] :] = -1e9
    return (
        np.pad(chosen, ((0, 0), (0, padding), (0, 0)), mode="edge"),
        offsets,
        np.full(len(asked), weight, "f4"),
    )


def fit(found: torch.Tensor, offsets: torch.Tensor, weights: torch.Tensor) -> dict[str, list]:
    """Fit a few networks, and return their mean as one wider network on the raw signals."""
    mean, spread = found.mean((0, 1)), found.std((0, 1)) + 1e-6
    scaled = (found - mean) / spread
    members = []
    for _ in range(MEMBERS):
        first, second = torch.nn.Linear(len(mean), HIDDEN), torch.nn.Linear(HIDDEN, 1, bias=False)
        optimiser = torch.optim.AdamW([*first.parameters(), *second.parameters()], weight_decay=0.3)
        batches = [batch for _ in range(EPOCHS) for batch in torch.randperm(len(found)).split(128)]
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, total_steps=len(batches))
        for batch in batches:
            logits = second(first(scaled[batch]).relu())[..., 0] + offsets[batch]
            loss = -(logits.log_softmax(1)[:, 0] * weights[batch]).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
        hidden = (first.weight / spread).T
        members.append((hidden, first.bias - mean @ hidden, second.weight[0] / MEMBERS))
    joined = (
        torch.cat(parts, dim=-1).detach().double().round(decimals=4) for parts in zip(*members, strict=True)
    )
    return dict(zip(("hidden", "bias", "output"), (part.tolist() for part in joined), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--last", choices=VERSIONS[1:], default=VERSIONS[-1])
    parser.add_argument("--output", type=Path, default=SHIPPED)
    options = parser.parse_args()
    torch.manual_seed(0)
    generator, encoder = np.random.default_rng(0), open_encoder(notify=print)
    drawn = episodes(Releases(data_folder()), options.last, generator)
    parts = zip(*(lists(episode, encoder, generator) for episode in drawn), strict=True)
    found, offsets, weights = (torch.tensor(np.concatenate(part)) for part in parts)
    options.output.write_text(json.dumps(fit(found, offsets, weights)) + "\n")
    print(f"Fitted on {len(found)} queries, and wrote {options.output}.")


if __name__ == "__main__":
    main()
