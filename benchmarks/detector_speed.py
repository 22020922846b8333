"""The default detector's speed and memory on a simulated 12 h CIGRE recording, each beside its yardstick."""

import gzip
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import torch
from scenarios import parse, scenario
from timing import GRIDLORE, measure

from gridlore.detector.detection import load_detector
from gridlore.detector.monitor import Monitor
from gridlore.detector.networks.graph import GraphExpert, GraphSizes
from gridlore.detector.networks.sequence import SequenceExpert
from gridlore.store import Store
from gridlore.telemetry.reading import read_recording

PARSE = "import gzip, json, sys\nfor line in gzip.open(sys.argv[1]): json.loads(line)"

arguments = parse(__doc__, ["cigre-400"])
folder, scratch = scenario(arguments.names[0], arguments.keep), Path(arguments.scratch.name)
state, store = next(folder.glob("test.*.state.gz")), ("--store", scratch / "store.db")

source = (Path(sys.modules["gridlore"].__file__).parent / "compiler" / "builtin" / "sherlock.yaml").read_text(
    "utf-8"
)
entries = source.split("\n- ")
(scratch / "lacking.yaml").write_text(
    "\n- ".join(e for e in entries if not e.startswith("id: drift-off")), "utf-8"
)
for version, path in enumerate([scratch / "lacking.yaml", "builtin:sherlock"], start=1):
    measure([GRIDLORE, "compile", path, "--bank", "sherlock", "--version", version, *store], repeats=1)

measure([GRIDLORE, "train", folder, "--bank", "sherlock@1", "--model", "old", *store], repeats=1)
training = measure([GRIDLORE, "train", folder, "--bank", "sherlock@2", "--model", "grid", *store], repeats=1)
update = measure([GRIDLORE, "update", "old", "--bank", "sherlock@2", *store], repeats=1)
print(f"train, with captures: {training} (target: 90 s)")
print(f"update: {update}; {training.cpu_seconds / update.cpu_seconds:.1f}x as fast (target: 5x)", flush=True)

parsing = measure([sys.executable, "-c", PARSE, state], repeats=1)
replay = measure([GRIDLORE, "detect", state, "--model", "grid", "--json", *store], repeats=1)
print(f"gunzip and json.loads: {parsing}")
print(f"detect: {replay}; {replay.cpu_seconds / parsing.cpu_seconds:.2f}x as long (target: 2x)", flush=True)


def forward_pass() -> Callable[[], object]:
    """Return the published model's, in eager PyTorch on a ready-made window."""
    torch.set_num_threads(1)
    graph, sequence = GraphExpert(GraphSizes()).eval(), SequenceExpert([470, 80]).eval()
    nodes, adjacency = torch.rand(1, 12, 15, 43), torch.eye(15)
    streams, prototypes = (torch.rand(1, 12, 470), torch.rand(1, 12, 80)), torch.rand(32, 6)

    @torch.inference_mode()
    def run() -> object:
        output = graph(nodes, adjacency)
        scores = output.anomaly.sigmoid().item(), sequence(*streams).sigmoid().item()
        return scores, output.embedding @ prototypes

    return run


def timed(call: Callable[..., object], *given: object) -> tuple[float, object]:
    started = time.perf_counter()
    result = call(*given)
    return time.perf_counter() - started, result


def one_step() -> None:
    """Time each row in turns with the published model's forward pass, so that both meet the same machine.

    Code that has not run for a thousand rows has left the processor's caches, and takes over twice as
    long. So both sides are timed warm and cold. For the warm rankings, every alarmed row opens a new alert.
    """
    with Store(store[1]) as opened:
        artefact = load_detector(opened, "grid")
    recording, published, seconds = read_recording(state), forward_pass(), defaultdict(list)
    for warmth in ("cold", "warm"):
        monitor = Monitor(artefact)
        for number, row in enumerate(zip(recording.times.tolist(), recording.values, strict=True)):
            taken, alerts = timed(monitor.step, *row)
            seconds[f"a row that ranks an alert, {warmth}" if alerts else "a row, warm"].append(taken)
            if warmth == "warm":
                monitor.close()
            if number % 1000 == 999:
                first, *later = (timed(published)[0] for _ in range(20))
                seconds["published, cold"].append(first)
                seconds["published, warm"] += later
    medians = {name: 1000 * statistics.median(taken) for name, taken in seconds.items()}
    for name, median in medians.items():
        ratio = medians[f"published, {name[-4:]}"] / median
        print(f"{name}: {median:.3f} ms over {len(seconds[name])}; {ratio:.1f}x the published model's speed")


def memory(times_over: int = 10) -> None:
    """Pipe the recording in over and over, with later times, and read the peak size after each pass."""
    command = [GRIDLORE, "detect", "-", "--model", "grid", "--json", *map(str, store)]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    peaks = []
    for lap in range(times_over):
        with gzip.open(state) as lines:
            for head, _, rest in (line.partition(b",") for line in lines):
                moment = float(head.partition(b":")[2]) + 50_000 * lap
                process.stdin.write(b'{"timestamp":%f,%s' % (moment, rest))
        peaks.append(
            int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
        )
    process.communicate()
    print(f"Peak memory: {peaks[0]:.0f} MiB after 12 h, {peaks[-1]:.0f} MiB after {12 * times_over} h")


one_step()
memory()
