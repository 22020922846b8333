import re
from dataclasses import replace

import numpy as np
import pytest

from gridlore.benchmark.evaluation import evaluate_artefact
from gridlore.callbacks import no_progress
from gridlore.detector.default.anatomy import Anatomy
from gridlore.detector.default.baseline import Baseline
from gridlore.detector.default.checks.base import Symptom
from gridlore.detector.default.checks.drifts import Drifts
from gridlore.detector.default.checks.jumps import Jumps
from gridlore.detector.default.checks.terms import TermTable
from gridlore.detector.default.evidence import Evidence
from gridlore.detector.default.fitting import transplant
from gridlore.detector.default.grid import Grid
from gridlore.detector.default.normal import Normal, Rhythm
from gridlore.detector.default.updating import move
from gridlore.detector.default.wire import Network, Wire
from gridlore.detector.detection import replay
from gridlore.detector.training import fit_detector
from gridlore.telemetry.traffic import Binding, Command, Traffic
from toy_grid import sherlock_bank
from waterworks import changed


def stretch(recording, first, last):
    return replace(
        recording, times=recording.times[first:last], values=recording.values[first:last], traffic=None
    )


def named(artefact, recording):
    outcomes = evaluate_artefact(artefact, recording).events.outcomes
    return [(o.attack.family, o.alarm.families[:1]) for o in outcomes if o.alarm]


def test_the_report_period_is_found(grid_normal):
    rhythm = Normal.gather([grid_normal]).rhythm
    assert (rhythm.step, rhythm.period) == pytest.approx((1, 10), rel=0.01)


@pytest.mark.parametrize("captures", [True, False])
def test_attacks_are_found_and_named_and_operators_are_left_alone(grid_model, grid_test, captures):
    scores = evaluate_artefact(
        grid_model, grid_test if captures else replace(grid_test, traffic=None)
    ).to_json()
    assert scores["detected"] >= scores["attacks"] - 1
    assert scores["false_alarms"] == 0
    assert min(scores["right_family"], scores["right_asset"]) >= 0.75


def test_a_switch_is_an_alarm_only_without_its_command(grid_model, grid_normal):
    moved = changed(stretch(grid_normal, 0, 300), "switch.9:is_closed", slice(102, 200), 0)
    (alert,) = replay(grid_model, moved).alerts
    assert alert.summary.startswith(
        "switch.9:is_closed changed to 0 without a command; this resembles industroyer"
    )
    assert len(alert.candidates) == 3
    assert "T0855" in alert.to_json()["candidates"][0]["techniques"]
    assert replay(grid_model, changed(moved, "switch.9:closed", slice(100, 198), 0)).alerts == []


def test_a_drifting_voltage_is_traced_to_its_bus(grid_model, grid_normal):
    calm = stretch(grid_normal, 0, 500)
    truth = calm.values[100:, calm.signals.index("bus.5:voltage")]
    (alert,) = replay(
        grid_model, changed(calm, "bus.5:voltage", slice(100, None), truth + np.linspace(0, 0.05, 400))
    ).alerts
    assert alert.candidates[0].citation.family == "drift-off"
    assert alert.evidence[0].signal == "bus.5:voltage"
    assert truth.min() - 0.003 < alert.evidence[0].expected < truth.max() + 0.003


def test_gaps_and_missing_values_are_no_alarm(grid_model, grid_normal):
    calm = stretch(grid_normal, 0, 1500)
    values = np.where(np.random.default_rng(0).random(calm.values.shape) < 0.02, np.nan, calm.values)
    kept = np.r_[0:400, 700:900, 903:1500]
    assert replay(grid_model, replace(calm, times=calm.times[kept], values=values[kept])).alerts == []


def test_a_family_left_out_is_unmatched_until_an_update_brings_its_record(grid_normal, grid_test):
    bank = sherlock_bank()
    position = next(n for n, cited in enumerate(bank) if cited.record.key == "industroyer")
    lacking = fit_detector([grid_normal], bank[:position] + bank[position + 1 :])
    before = named(lacking, grid_test)
    assert {first for family, first in before if family == "industroyer"} == {()}

    moved = move(lacking, bank, {position}, 0, no_progress)
    assert moved.new_accuracy > 0.85
    assert moved.retention >= moved.before - 0.02
    assert named(moved.artefact, grid_test) == [
        (f, (f,) if f == "industroyer" else first) for f, first in before
    ]


def test_a_moved_model_keeps_its_experts_and_still_names_attacks(grid_model, grid_normal):
    moved = transplant(grid_model, [stretch(grid_normal, 3000, 7000)])
    assert moved.networks == grid_model.networks
    (alert,) = replay(
        moved, changed(stretch(grid_normal, 3000, 3300), "switch.9:is_closed", slice(100, 200), 0)
    ).alerts
    assert alert.candidates[0].citation.family == "industroyer"


def test_a_grid_without_a_topology_says_so_and_still_sees_commands(grid_normal):
    bare = replace(stretch(grid_normal, 0, 3000), topology=None)
    model = fit_detector([bare], sherlock_bank()[-3:-2])
    assert "--topology" in model.settings["notes"][-1]
    alerts = replay(model, changed(stretch(bare, 0, 300), "switch.9:is_closed", slice(100, 200), 0)).alerts
    assert alerts[0].evidence[0].signal == "switch.9:is_closed"


NETWORK = Network(
    masters=["centre"],
    claims=[["rtu", "a"], ["router", "r"], ["router2", "r"]],
    guarded=["rtu", "router"],
    stations=[{"id": 1, "ip": "rtu", "signals": [0], "patience": 22.0}],
)


@pytest.mark.parametrize(
    ("packets", "symptom"),
    [
        ([Command(5, "centre", "rtu", 45, "1.1", 0)], None),
        ([Command(5, "stranger", "rtu", 45, "1.1", 0)], Symptom.INJECTED),
        ([Binding(5, "rtu", "a"), Binding(5, "router", "r"), Binding(6, "router2", "r")], None),
        ([Binding(5, "lent", "v"), Binding(6, "lent", "w")], None),
        ([Binding(5, "rtu", "x")], Symptom.REDIRECTED),
        ([Binding(5, "unheard", "x"), Binding(6, "other", "x")], Symptom.REDIRECTED),
    ],
)
def test_the_wire_tells_strangers_from_routine(packets, symptom):
    commands, claims = (tuple(p for p in packets if isinstance(p, kind)) for kind in (Command, Binding))
    wire = Wire(NETWORK, Rhythm(1, 10))
    wire.hear(Traffic(0, (), np.zeros((0, 0)), commands, claims, {1: np.array([3.0])}, {}))
    assert wire.results(4, 1).max() < 1, "a packet must not count before its time"
    assert set(NETWORK.symptoms()[wire.results(7, 3) >= 1]) == {symptom} - {None}
    assert set(NETWORK.symptoms()[wire.results(100, 93) >= 1]) == {Symptom.SILENT}


def test_a_load_that_is_held_with_noise_is_a_freeze(grid_model, grid_normal):
    calm = stretch(grid_normal, 0, 400)
    column = calm.signals.index("load.12:active_power")
    noise = np.repeat(np.random.default_rng(0).normal(1, 1e-4, 30), 10)
    held = changed(calm, calm.signals[column], slice(100, None), calm.values[100, column] * noise)
    (alert,) = replay(grid_model, held).alerts
    assert (alert.evidence[0].signal, alert.evidence[0].symptom) == ("load.12:active_power", "stalled")
    assert alert.candidates[0].citation.family == "control-and-freeze"


def test_an_operator_may_curtail_a_steady_generator_by_percentage(grid_normal):
    percentage = "sgen.11:target_active_power_percentage"
    values = np.pad(grid_normal.values, [(0, 0), (0, 1)], constant_values=100)
    normal = replace(grid_normal, signals=(*grid_normal.signals, percentage), values=values)
    baseline, calm = Baseline.learn(Normal.gather([normal]), [normal]), stretch(normal, 0, 300)
    lowered = calm.values[100:, calm.signals.index("sgen.11:active_power")] * 0.97
    unasked = changed(calm, "sgen.11:active_power", slice(100, None), lowered)

    def strays(recording):
        evidence, watched = Evidence(baseline), Anatomy(baseline).symptom == Symptom.STRAYED
        for row in zip(recording.times, recording.values, strict=True):
            evidence.step(*row)
        return evidence.levels[watched].max() >= 1

    assert strays(unasked)
    assert not strays(changed(unasked, percentage, slice(98, None), 97))


def ramped(recording, signals, size, first=300):
    """Add a ramp that reaches ``size`` at the last row, moving only when a signal is reported."""
    for signal in signals:
        truth = recording.values[first:, recording.signals.index(signal)]
        reported = np.maximum.accumulate(np.arange(len(truth)) * (np.diff(truth, prepend=0) != 0))
        recording = changed(recording, signal, slice(first, None), truth + size * reported / len(truth))
    return recording


def only_alert(model, recording):
    (alert,) = replay(model, recording).alerts
    return alert.matched and alert.candidates[0].citation.family, [e.signal for e in alert.evidence[:3]]


def test_a_drift_of_one_percent_in_a_small_load_is_found(grid_model, grid_normal):
    calm, signal = stretch(grid_normal, 0, 800), "load.13:reactive_power"
    size = 0.01 * calm.values[:, calm.signals.index(signal)].max()
    family, signals = only_alert(grid_model, ramped(calm, [signal], size))
    assert (family, signal in signals) == ("drift-off", True)


def test_a_drift_that_ends_on_a_plateau_is_no_step(grid_model, grid_normal):
    calm, signal = stretch(grid_normal, 0, 900), "bus.5:voltage"
    offsets = 0.002 * np.minimum(np.arange(600) // 10 / 15, 1)
    drifted = changed(calm, signal, slice(300, None), calm.values[300:, calm.signals.index(signal)] + offsets)
    family, signals = only_alert(grid_model, drifted)
    assert (family, signals[0]) == ("drift-off", signal)


def station(recording, bus):
    grid = Grid(recording.topology)
    return [s for s in recording.signals if grid.bus_of(s) == bus and not s.startswith(("sgen", "storage"))]


@pytest.mark.parametrize("bus", ["bus.3", "bus.7", "bus.8"])
def test_a_station_that_only_goes_stale_is_cut_off_even_beside_the_wind(grid_model, grid_normal, bus):
    stale = stretch(grid_normal, 0, 600)
    for signal in station(stale, bus):
        stale = changed(stale, signal, slice(300, 440), stale.values[299, stale.signals.index(signal)])
    assert only_alert(grid_model, stale)[0] == "arp-spoof"


def test_a_whole_station_held_with_noise_is_known_sooner_than_one_load(grid_model, grid_normal):
    def opening(signals):
        held, generator = stretch(grid_normal, 0, 400), np.random.default_rng(0)
        for signal in signals:
            noise = np.repeat(generator.normal(1, 1e-4, 30), 10)
            held = changed(
                held, signal, slice(100, None), held.values[99, held.signals.index(signal)] * noise
            )
        return replay(grid_model, held).alerts[0].start

    powers = [signal for signal in station(grid_normal, "bus.5") if "power" in signal]
    assert opening(powers) <= opening([signal for signal in powers if signal.startswith("load.")]) - 9


def test_a_drift_is_told_at_its_true_size_however_skewed_the_row(grid_model, grid_normal):
    baseline = Baseline.load(grid_model.signals, grid_model.settings, grid_model.arrays)
    (drifts,) = (kind for kind in baseline.checks if isinstance(kind, Drifts))
    wind, bus = map(grid_normal.signals.index, ("sgen.8:active_power", "bus.7:active_power"))
    (check,) = drifts.blamed[0][drifts.blamed[1] == wind]
    biased = changed(grid_normal, "sgen.8:active_power", slice(None), grid_normal.values[:, wind] + 50_000)
    evidence, told = Evidence(baseline), []
    for row in zip(biased.times[:600], biased.values, strict=False):
        evidence.step(*row)
        if (moment := evidence.moment).aligned is not None:
            moment.terms[bus] += 1e6
            told.append(moment.row[wind] - drifts.expected(check, wind, moment))
    assert np.mean(told) == pytest.approx(50_000, rel=0.1)


def test_a_stale_station_beside_a_step_in_its_neighbours_hides_a_change(grid_model, grid_normal):
    hidden = stretch(grid_normal, 0, 700)
    held = station(hidden, "bus.5")
    for column, signal in enumerate(hidden.signals):
        if signal in held:
            hidden = changed(hidden, signal, slice(300, 600), hidden.values[299, column])
        elif "voltage" in signal and "angle" not in signal:
            hidden = changed(hidden, signal, slice(310, 600), hidden.values[310:600, column] * 1.02)
    assert only_alert(grid_model, hidden)[0] == "control-and-freeze"


def without(recording, *prefixes):
    kept = [column for column, signal in enumerate(recording.signals) if not signal.startswith(prefixes)]
    signals = tuple(recording.signals[column] for column in kept)
    return replace(recording, signals=signals, values=recording.values[:, kept], traffic=None)


@pytest.fixture(scope="module")
def sparse(grid_normal):
    """Bus 4, and the storage and fuel cell beside bus 5's solar generator, have no telemetry."""
    normal = without(grid_normal, *station(grid_normal, "bus.4"), "sgen.1:", "sgen.9:", "storage.0:")
    return normal, fit_detector([normal], sherlock_bank())


def test_a_solar_generator_with_no_balance_is_checked_against_its_fleet(sparse):
    normal, model = sparse
    signal = "sgen.2:active_power"
    output = normal.values[:, normal.signals.index(signal)]
    noon = int(np.clip(output.argmax(), 400, len(output) - 400))
    sunny = stretch(normal, noon - 400, noon + 300)
    assert replay(model, sunny).alerts == []
    (alert,) = replay(model, ramped(sunny, [signal], -0.6 * output.max())).alerts
    assert (alert.candidates[0].citation.family, alert.evidence[0].signal) == ("drift-off", signal)
    assert alert.evidence[0].expected > alert.evidence[0].observed


def test_a_bus_whose_neighbour_is_unreported_is_checked_against_the_next(sparse):
    normal, model = sparse
    calm = stretch(normal, 0, 700)
    voltages = [
        s for bus in ("bus.5", "bus.6") for s in station(calm, bus) if re.search("voltage(_from|_to)?$", s)
    ]
    family, signals = only_alert(model, ramped(calm, voltages, 0.06))
    assert (family, "bus.5:voltage" in signals) == ("drift-off", True)


def test_a_turbine_that_ran_flat_out_in_training_may_gust_later(grid_normal):
    signal = "sgen.8:active_power"
    wind = grid_normal.values[:, grid_normal.signals.index(signal)]
    flat_out = changed(grid_normal, signal, slice(None), wind.max() + 0.03 * (wind - wind.max()))
    normal = Normal.gather([flat_out])
    jumps = Jumps.learn(normal, Grid(normal.topology), TermTable(len(normal.signals)), None)
    (allowed,) = (jumps.share_of_peak * jumps.peak)[jumps.signal == normal.column[signal]]
    assert allowed > np.abs(np.diff(wind)).max()
