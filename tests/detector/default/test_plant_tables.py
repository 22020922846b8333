from dataclasses import replace

import numpy as np
import pytest

from gridlore.compiler import compile_sources
from gridlore.detector.artefact import Artefact, BankRecord
from gridlore.detector.default.baseline import Baseline
from gridlore.detector.default.evidence import Evidence
from gridlore.detector.default.normal import Normal, Rhythm
from gridlore.detector.default.perturbation import playable
from gridlore.detector.default.plans import plans_for
from gridlore.detector.default.stage import Stage
from gridlore.detector.default.tags import Tag, names_asset, read_tag
from gridlore.detector.default.threshold import HeldOut
from gridlore.detector.detection import replay
from gridlore.detector.training import fit_detector
from gridlore.errors import InputError, StoreError
from gridlore.knowledge.record import Effect
from gridlore.telemetry.recording import Event, Recording
from waterworks import changed, run_plant

ATTACKED = slice(300, 340)


def rows_of(alert, recording):
    return tuple(np.searchsorted(recording.times, [alert.start, alert.end]))


def test_normal_operation_is_quiet_even_when_rounded(water_model):
    normal = run_plant(1500, seed=1)
    assert replay(water_model, replace(normal, values=normal.values.round(2))).alerts == []


@pytest.mark.parametrize(("attack", "asset"), [("slow", "PU1"), ("standby", "PU2")])
def test_an_attack_is_one_alert_that_names_its_record_and_asset(water_model, attack, asset):
    recording = run_plant(500, seed=2, attack=attack)
    (alert,) = replay(water_model, recording).alerts
    assert 300 <= rows_of(alert, recording)[0] < 315
    assert alert.matched
    assert alert.candidates[0].citation.key == attack
    assert 0 < alert.margin == pytest.approx(alert.candidates[0].similarity - alert.candidates[1].similarity)
    assert asset in alert.evidence[0].signal


def test_the_control_rule_is_learned(water_model):
    alert, *_ = replay(water_model, run_plant(500, seed=2, attack="threshold")).alerts
    level = next(departure for departure in alert.evidence if departure.signal == "L_T1")
    assert level.expected == pytest.approx(5, abs=0.5)
    assert level.observed > level.expected + 0.3


def test_a_behaviour_that_the_bank_lacks_is_found_and_left_unnamed(water_model):
    normal = run_plant(500, seed=3)
    (alert,) = replay(water_model, changed(normal, "P_J2", ATTACKED, normal.values[ATTACKED, -1] + 2)).alerts
    assert not alert.matched
    assert alert.summary.endswith("no matching record.")
    assert alert.evidence[0].signal == "P_J2"
    assert alert.evidence[0].observed - alert.evidence[0].expected == pytest.approx(2, abs=0.3)


def test_a_replay_of_every_signal_is_found(water_model):
    normal = run_plant(340, seed=3)
    values = normal.values.copy()
    values[ATTACKED] = values[200:240]
    (alert,) = replay(water_model, replace(normal, values=values)).alerts
    assert alert.evidence[0].symptom == "replayed"
    assert rows_of(alert, normal)[1] == 339


def test_a_small_glitch_in_one_row_is_no_alarm(water_model):
    normal = run_plant(500, seed=3)
    assert replay(water_model, changed(normal, "P_J2", 300, normal.values[300, -1] + 1)).alerts == []


def test_a_stuck_sensor_does_not_hide_a_later_attack(water_model):
    recording = run_plant(900, seed=2, attack="standby", during=range(800, 840))
    first, *_, last = replay(water_model, changed(recording, "P_J2", slice(100, None), 1.0)).alerts
    assert first.evidence[0].signal == "P_J2"
    assert rows_of(last, recording)[0] == 800
    assert "PU2" in last.evidence[0].signal


@pytest.mark.parametrize("step", [0.1, 1.0, 60.0])
def test_any_sampling_rate_serves(step):
    normal = run_plant(step=step)
    evidence = Evidence(Baseline.learn(Normal.gather([normal]), [normal]))
    test = run_plant(500, seed=2, step=step, attack="standby", during=range(300, 400))
    scores = np.array(list(map(evidence.step, test.times, test.values)))
    assert scores[:300].max() < 1 <= scores[300:400].max()


def test_a_larger_budget_lowers_the_threshold_and_is_kept():
    recording = run_plant()
    held_out = HeldOut.score(Normal.gather([recording]), [recording])
    strict, loose = held_out.threshold(0), held_out.threshold(0.25)
    assert loose < strict
    assert held_out.false_alarms(strict) == 0
    assert 0 < held_out.false_alarms(loose) <= 0.25 * 500 / 24


def test_a_labelled_attack_is_no_normal_operation_and_teaches_its_record(water_bank, water_model):
    def tampered(rows, seed):
        normal = run_plant(rows, seed)
        return changed(normal, "P_J2", ATTACKED, normal.values[ATTACKED, -1] + 2)

    recording = tampered(2000, 0)
    labelled = replace(recording, events=(Event("slow", "attack", *recording.times[[300, 339]]),))
    (alert,) = replay(fit_detector([labelled], water_bank), tampered(500, 3)).alerts
    assert alert.matched
    assert alert.candidates[0].citation.key == "slow"


def test_awkward_columns_and_a_bank_with_nothing_to_see_still_train():
    normal = run_plant(300)
    extra = np.stack(
        [np.full(300, np.nan), np.full(300, 7), np.arange(300) * 1e30, np.arange(300) % 2], axis=1
    )
    values = np.hstack([normal.values, extra]).astype(np.float32)
    values[::7, 0] = np.nan
    recording = replace(
        normal, signals=(*normal.signals, "blank", "constant", "huge", "blink"), values=values
    )
    model = fit_detector([recording], [])
    assert "No record" in model.settings["notes"][0]
    (alert,) = replay(model, changed(recording, "constant", slice(100, 110), 9)).alerts
    assert (alert.matched, alert.candidates, alert.evidence[0].expected) == (False, [], 7)


def test_too_little_data_is_refused():
    with pytest.raises(InputError, match="plant: 40 rows of normal operation are too few"):
        fit_detector([run_plant(40)], [])


def test_a_seed_gives_the_same_bytes_and_they_score_the_same(water_bank, water_model):
    content = water_model.to_bytes()
    assert fit_detector([run_plant()], water_bank).to_bytes() == content
    recording = run_plant(500, seed=2, attack="slow")
    assert replay(Artefact.from_bytes(content), recording).alerts == replay(water_model, recording).alerts
    with pytest.raises(StoreError, match="not a detector"):
        Artefact.from_bytes(content[:-10])


@pytest.mark.parametrize(
    ("signal", "tag"),
    [
        ("L_T7", Tag("T7", "tank", "level")),
        ("s_pu10", Tag("pu10", "pump", "status")),
        ("tank2.level", Tag("tank2", "tank", "level")),
        ("sgen.3:target_active_power", Tag("sgen.3", "generator", "setpoint", "target_active_power")),
        ("LIT101", Tag("LIT101", "sensor", "level")),
        ("P101", Tag("P101", "unspecified", "unspecified")),
    ],
)
def test_a_name_tells_asset_and_quantity(signal, tag):
    assert read_tag(signal) == tag


def test_an_asset_is_matched_whole():
    assert names_asset("MV101", "MV-101")
    assert names_asset("R1-PM1:V", "r1")
    assert not names_asset("F_PU10", "PU1")


def test_a_record_is_played_without_the_effects_that_no_signal_shows(water_bank, water_model):
    record = water_bank[0].record
    unseen = Effect(object="controller", quantity="setpoint", state="shifted")
    stage = Stage.load(water_model, Rhythm(3600, 3600))
    (whole,) = plans_for(record, captures=False)
    (padded,) = plans_for(record.model_copy(update={"effects": (*record.effects, unseen)}), captures=False)
    assert playable(padded, stage) == whole
    assert playable(replace(whole, effects=(unseen,)), stage) is None


def fill_and_drain(rows, seed, attack=None):
    """Instrument tags, and statuses coded 1 for off and 2 for on. The valve is open from 500 to 800."""
    random, level, filling, values = np.random.default_rng(seed), 600.0, False, []
    for row in range(rows):
        now = attack if 300 <= row < 400 else None
        filling = now == "valve" or level < 500 or (filling and level < 800)
        pumping = now != "pump"
        inflow, outflow = np.array([2.5 * filling, 1.2 * pumping]) * random.normal(1, 0.01, 2)
        values.append([level + random.normal(0, 0.5), inflow, 1 + filling, outflow, 1 + pumping])
        level += 4 * (inflow - outflow)
    signals = ("LIT101", "FIT101", "MV101", "FIT201", "P101")
    return Recording("stage", 10.0 * np.arange(rows), signals, np.array(values, dtype=np.float32))


def test_instrument_tags_and_other_status_codes_are_understood(tmp_path):
    (tmp_path / "attacks.csv").write_text(
        "id,description\n"
        "valve,Attacker opens valve MV-101 and keeps it open so the tank overflows\n"
        "pump,Attacker turns off pump P-101\n"
        "sensor,Attacker sets the reading of level sensor LIT-101 to 700 mm\n"
    )
    bank = [
        BankRecord("b", "1", record) for record in compile_sources([str(tmp_path / "attacks.csv")]).records
    ]
    model = fit_detector([fill_and_drain(4000, 0)], bank)
    for attack, actuator in (("valve", "MV101"), ("pump", "P101")):
        alert = replay(model, fill_and_drain(400, 1, attack)).alerts[0]
        assert (alert.matched, alert.candidates[0].citation.key) == (True, attack)
        assert actuator in [departure.signal for departure in alert.evidence[:2]]
