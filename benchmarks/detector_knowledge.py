"""What the bank and each view add to the default detector, and what an update learns. Simulated."""

import time
from dataclasses import replace

import numpy as np
from scenarios import around_attacks, first_hours, parse, scenario, sherlock_bank

from gridlore.benchmark.evaluation import evaluate_artefact
from gridlore.callbacks import no_progress
from gridlore.detector.default.updating import move
from gridlore.detector.training import fit_detector
from gridlore.telemetry.reading import read_recording

arguments = parse(__doc__, ["cigre-400"])
folders = [scenario(name, arguments.keep) for name in arguments.names]
normal = first_hours(read_recording(folders[0], split="train"), 6)
tests = [around_attacks(read_recording(folder, split="test")) for folder in folders]
bank = sherlock_bank()
attacks = [position for position, cited in enumerate(bank) if cited.record.kind == "attack"]


def outcomes(artefact: object) -> list[tuple[str, bool, str | None]]:
    """Return each attack's family, whether it was found, and the family that its alert named."""
    scored = [outcome for test in tests for outcome in evaluate_artefact(artefact, test).events.outcomes]
    return [
        (o.attack.family, bool(o.alarm), next(iter(o.alarm.families), None) if o.alarm else None)
        for o in scored
    ]


def accuracy(scored: list[tuple[str, bool, str | None]]) -> float:
    return float(np.mean([family == named for family, _, named in scored]))


full = fit_detector([normal], bank)
print(f"Whole bank: right family {accuracy(outcomes(full)):.2f}", flush=True)
for view in full.settings["weights"]:
    alone = replace(full, settings=full.settings | {"weights": {view: 1.0}})
    print(f"  by the {view} view alone: {accuracy(outcomes(alone)):.2f}", flush=True)

shuffled = list(bank)
for position, donor in zip(attacks, np.roll(attacks, 1), strict=True):
    behaviour = {name: getattr(bank[donor].record, name) for name in ("effects", "temporal")}
    shuffled[position] = replace(bank[position], record=bank[position].record.model_copy(update=behaviour))
scored = outcomes(fit_detector([normal], shuffled))
detected = sum(found for _, found, _ in scored)
print(f"Shuffled bank: found {detected}/{len(scored)}, right family {accuracy(scored):.2f}")

for position in attacks:
    family, started = bank[position].record.family, time.process_time()
    lacking = fit_detector([normal], bank[:position] + bank[position + 1 :])
    trained = time.process_time()
    updated = move(lacking, bank, {position}, 0, no_progress).artefact
    ratio = (trained - started) / (time.process_time() - trained)
    before, after = outcomes(lacking), outcomes(updated)
    own, others = ([row for row in before if (row[0] == family) == wanted] for wanted in (True, False))
    print(
        f"Without {family}: found {sum(found for _, found, _ in own)}/{len(own)}, "
        f"unmatched {sum(found and not named for _, found, named in own)}. "
        f"After an update: named {accuracy([row for row in after if row[0] == family]):.2f}, "
        f"others {accuracy(others):.2f} -> {accuracy([row for row in after if row[0] != family]):.2f}, "
        f"{ratio:.1f}x as fast as training on 6 h",
        flush=True,
    )
