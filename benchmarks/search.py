"""An update beside a build from nothing, and a warm search beside sentence-transformers.

Enterprise ATT&CK, 16.1 to 18.1. The build from nothing embeds a whole release, so this takes a few minutes.
"""

import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from timing import GRIDLORE, Cost, data_folder, measure

from gridlore.benchmark.retrieval.releases import Releases
from gridlore.continual.corpus import gather
from gridlore.continual.encoder import DEFAULT_ENCODER, Encoder, open_encoder
from gridlore.continual.searching import index_bank, open_search
from gridlore.continual.vector_cache import VectorCache
from gridlore.store import Store

QUERY = "The implant dumped credentials from the memory of lsass.exe and sent them to its server over HTTPS."
PEER = f"""
from sentence_transformers import SentenceTransformer
SentenceTransformer({DEFAULT_ENCODER!r}, device="cpu").encode({QUERY!r})
"""


def use_empty_cache(folder: Path, revision: str) -> Path:
    """Go on with a cache that holds the exported encoder and no vector. Return its vectors' path."""
    export = Encoder(revision).export_folder
    os.environ["GRIDLORE_CACHE"] = str(folder)
    moved = Encoder(revision)
    shutil.copytree(export, moved.export_folder)
    return moved.vectors_file


def times(cost: Cost) -> str:
    """A child's peak memory starts from this large process's own, so it is left out."""
    return f"{cost.seconds:.2f} s ({cost.cpu_seconds:.2f} s of CPU)"


def ratio(slow: Cost, fast: Cost) -> str:
    return f"{slow.seconds / fast.seconds:.1f}x as fast ({slow.cpu_seconds / fast.cpu_seconds:.1f}x by CPU)"


def main(scratch: Path) -> None:
    os.environ["GRIDLORE_STORE"] = str(scratch / "store.db")
    releases, store, revision = Releases(data_folder()), Store(), open_encoder(notify=print).revision
    for version in ("16.1", "18.1"):
        store.publish(releases.get("enterprise", version), "enterprise", version)

    use_empty_cache(scratch / "first", revision)
    build = [GRIDLORE, "index", "enterprise@18.1", "--model", "built"]
    cold, warm = measure(build, repeats=1), measure(build, repeats=1)

    # The update starts from what a user of 16.1 has: its index, and the vectors of its passages alone.
    texts = gather(store.records("enterprise@16.1"), store.examples("enterprise@16.1")).texts
    vectors = Encoder(revision).embed(texts)
    with VectorCache(use_empty_cache(scratch / "second", revision)) as cache:
        cache.put(texts, vectors)
    index_bank(store, "enterprise@16.1")
    update = measure([GRIDLORE, "update", "enterprise-index", "--bank", "enterprise@18.1"], repeats=1)
    print(f"build from nothing: {times(cold)}\nbuild with every vector cached: {times(warm)}")
    print(f"update: {times(update)}")
    print(f"the update is {ratio(cold, update)}")
    print(store.model("enterprise-index").lineage["update"])

    ours = measure([GRIDLORE, "search", "enterprise@18.1", QUERY], repeats=5)
    peer = measure([sys.executable, "-c", PEER], repeats=1)
    print(f"search: {times(ours)}\nsentence-transformers, embedding the query only: {times(peer)}")
    print(f"search is {ratio(peer, ours)}")

    searcher, seconds = open_search(store, "enterprise@18.1"), []
    for number in range(101):
        started = time.perf_counter(), time.process_time()
        searcher.search(f"{QUERY} {number}")
        seconds.append((time.perf_counter() - started[0], time.process_time() - started[1]))
    wall, cpu = (1000 * statistics.median(column) for column in zip(*seconds, strict=True))
    print(f"a warm query in process: {wall:.1f} ms ({cpu:.1f} ms of CPU)")
    store.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
