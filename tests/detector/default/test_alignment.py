import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gridlore.detector.default.checks.alignment import Aligner, normal_ticks
from gridlore.detector.default.checks.terms import TermTable
from gridlore.detector.default.normal import Normal, Rhythm

RHYTHM = Rhythm(1.0, 10.0)


def reports(truth, phases):
    """Each column holds the truth as it was at its station's last report."""
    rows = np.arange(20, len(truth))
    return np.stack([truth[rows - (rows - phase) % 10] for phase in phases], axis=1)


def ticks(values, commanded=-np.inf, gaps=(0,)):
    aligner = Aligner(RHYTHM)
    taken = {
        time: aligner.take(time, row, time in gaps, commanded if time >= commanded else -np.inf)
        for time, row in enumerate(values)
    }
    return {time: row for time, row in taken.items() if row is not None}


@given(st.lists(st.integers(0, 9), min_size=2, max_size=5), st.floats(-100, 100))
def test_stations_agree_on_a_ramp_whatever_their_phases(phases, slope):
    aligned = np.array(list(ticks(reports(slope * np.arange(100), phases)).values()))
    assert len(aligned) == 14
    assert np.ptp(aligned, axis=1).max() < 1e-8


def test_no_tick_spans_a_gap_or_follows_close_on_a_command():
    times = set(ticks(np.ones((200, 1)), commanded=100, gaps=(0, 50)))
    assert not times & {*range(10), *range(50, 60), *range(100, 132)}
    assert {10, 60, 132} <= times


def test_learning_sees_the_ticks_that_a_stream_does():
    values = reports(np.random.default_rng(0).normal(size=300), [0, 3, 7]).astype(np.float32)
    normal = Normal(("a", "b", "c"), np.arange(len(values), dtype=float), values, RHYTHM, None)
    learned = np.concatenate([terms[:, :3] for terms, _ in normal_ticks(normal, TermTable(3).build())])
    streamed = list(ticks(values.astype(float)).values())
    np.testing.assert_allclose(learned, streamed[-len(learned) :])
    assert len(learned) > 45
