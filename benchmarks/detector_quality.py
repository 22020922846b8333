"""The default detector on simulated 12 h scenarios: with captures, with state only, and moved between grids.

A CIGRE scenario takes under a minute, a rural one three and a semiurban one five.
"""

from collections import defaultdict
from dataclasses import replace

from scenarios import first_hours, parse, scenario, sherlock_bank, summary

from gridlore.benchmark.evaluation import evaluate_artefact
from gridlore.detector.default.fitting import transplant
from gridlore.detector.training import fit_detector
from gridlore.telemetry.reading import read_recording

arguments = parse(__doc__, ["cigre-400", "cigre-401"])
results, first = defaultdict(list), None
for name in arguments.names:
    grid, folder = name.split("-")[0], scenario(name, arguments.keep)
    normal, test = read_recording(folder, split="train"), read_recording(folder, split="test")
    model = fit_detector([normal], sherlock_bank())
    trials = {"with captures": (model, test), "state only": (model, replace(test, traffic=None))}
    first = first or (grid, model)
    if grid != first[0]:
        trials[f"moved from {first[0]}, checks from 2 h"] = (
            transplant(first[1], [first_hours(normal, 2)]),
            test,
        )
    for trial, (artefact, recording) in trials.items():
        results[grid, trial].append(evaluate_artefact(artefact, recording))
        print(f"{name}, {trial}: {summary(results[grid, trial][-1:])}", flush=True)
print("All seeds, simulated:")
for (grid, trial), evaluations in results.items():
    print(f"{grid}, {trial}: {summary(evaluations)}")
