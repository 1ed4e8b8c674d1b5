import numpy as np
import pandas as pd
import pytest

import infoatoms as ia
from infoatoms import information
from infoatoms.experiment.analysis import MEASURES
from infoatoms.experiment.checking import merged
from infoatoms.experiment.summary import series_note
from infoatoms.report.figures import draw_study
from infoatoms.report.standard import exhibits
from infoatoms.studies.recorded_elsewhere.settings import Files
from infoatoms.studies.recorded_elsewhere.steps import read_recording
from tests.studies.own import folders, judged, planned, run

STUDY = {
    "kind": "recordings",
    "record": {"files": "made/{condition}/seed{seed}_step{step}.npz"},
    "measure": {"surrogates": 9, "control_binnings": {"halves": {"method": "quantile", "bins": 2}}},
}
OWN_CODE = """
import numpy as np

import infoatoms as ia
from infoatoms.experiment import Study

nothing_shared = ia.Measure(lambda outcomes: np.r_[0, outcomes.mutual_information[1:]], most_sources=2)


class Copies(Study):
    pass


def record(job):
    bit = np.arange(8) % 2
    units = np.tile(bit, (job.options["copies"], 1)).T
    job.save_recording(ia.Recording({"units": units}, labels={"target": bit}), step=0)
"""


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """Synergy that is learned, that was there from the start, and that never is."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    for condition, synergistic in {"learned": [10], "innate": [0, 10], "never": []}.items():
        (tmp_path / "made" / condition).mkdir(parents=True)
        for seed, step in [(seed, step) for seed in range(3, 9) for step in (0, 10)]:
            units = rng.normal(size=(300, 2))
            target = (units[:, 0] > 0) ^ ((units[:, 1] > 0) & (step in synergistic))
            np.savez(f"made/{condition}/seed{seed}_step{step}.npz", units=units, target=target)
    return tmp_path


def test_an_effect_that_the_untrained_network_has_too_fails_its_control(lab):
    results = run(lab, STUDY)
    assert (results.study.seeds, results.seeds) == (6, [3, 4, 5, 6, 7, 8])
    claim = {"where": {"quantity": "synergy", "checkpoint": "final"}, "minus": [{"condition": "never"}]}
    learned, innate = (
        judged(results, **claim, plus=[{"condition": name}], expect="above") for name in ("learned", "innate")
    )
    assert list(learned["controls"]) == ["untrained", "halves"]
    assert learned["verdict"] == learned["controlled_verdict"] == innate["verdict"] == "supported"
    assert innate["controlled_verdict"] == "inconclusive"
    assert abs(innate["controlled_effect"]) < 0.1 < 0.7 < innate["effect"]


def test_a_changed_file_redoes_its_own_unit_alone(lab):
    before = folders(STUDY, "measure")
    (lab / "made/never/seed3_step0.npz").write_bytes((lab / "made/never/seed4_step0.npz").read_bytes())
    assert (len(before), len(before - folders(STUDY, "measure"))) == (18, 1)
    with pytest.raises(ia.InputError, match="No file matches"):
        planned(merged(STUDY, {"record": {"files": "other/{seed}.npz"}}))


def test_lesions_silence_the_units_of_a_linear_readout(lab):
    only = {"record": {"files": "made/never/seed{seed}_step10.npz"}, "measure": {"lesions": ["units"]}}
    results = run(lab, merged(STUDY, {**only, "seeds": 1}))
    accuracy = results.table("lesions").groupby("n_silenced")["performance"].mean()
    assert accuracy[0] > 0.9 > 0.6 > accuracy[2]
    draw_study(results)
    assert (results.folder / "figures/lesions.png").is_file()


def test_a_lag_pairs_each_row_with_the_next_of_its_own_episode(tmp_path):
    rng = np.random.default_rng(0)
    first = rng.normal(size=(500, 2))
    second = first + rng.normal(size=(500, 2))
    table = pd.DataFrame(np.vstack([first, second]), columns=["h0", "h1"])
    table.assign(trial=[*range(500)] * 2, target=0).to_csv(tmp_path / "rate0.5_1.csv", index=False)
    record = {"files": f"{tmp_path}/rate{{rate}}_{{seed}}.csv", "layers": {"h": "h?"}, "episodes": "trial"}
    measure = {"measures": ["gaussian"], "exact": True, "links": [{"target": "h", "lag": 1}]}
    rows = run(tmp_path, {"kind": "recordings", "record": record, "measure": measure}).metrics
    assert set(zip(rows["rate"], rows["source"], rows["target"], strict=True)) == {(0.5, "h", "h+1")}
    found = rows.set_index("quantity")["value"].to_dict()
    assert found == pytest.approx(ia.decompose(first, second, measure="gaussian").to_dict())


@pytest.mark.parametrize(("kind", "episodes"), [("permutation", None), ("episode", "trial")])
def test_a_sorted_recording_can_be_declared_independent(kind, episodes, tmp_path):
    rng, trial = np.random.default_rng(0), np.arange(600) // 3
    task = trial // 50
    units = np.c_[task // 2, task % 2] + rng.normal(size=(600, 2))
    target = task // 2 + task % 2 + (rng.random(200) < 0.3)[trial]
    np.savez(tmp_path / "0.npz", units=units, target=target, trial=trial)
    record = {"files": f"{tmp_path}/{{seed}}.npz", "episodes": episodes}
    study = {"kind": "recordings", "record": record, "measure": {"surrogates": 9}}
    noticed = run(tmp_path, study)
    assert "shift" in set(noticed.metrics["surrogate_kind"])
    assert "measure.surrogate_kind" in series_note(noticed)

    declared = run(tmp_path, merged(study, {"measure": {"surrogate_kind": kind, "lesions": ["units"]}}))
    assert (set(declared.metrics["surrogate_kind"]), series_note(declared)) == ({kind}, "")
    expected = ia.analyze(units, target, episodes=episodes and trial, surrogates=kind, n_surrogates=9)
    rows = declared.metrics.query("binning == 'main' and quantity == 'synergy'").set_index("estimator")
    assert rows["value"]["corrected"] == pytest.approx(expected.synergy.value)
    assert rows["value"]["chance"] == pytest.approx(expected.synergy.chance)


def test_a_claim_selects_a_level_that_is_a_list_or_one_of_mixed_kinds(tmp_path, monkeypatch):
    (tmp_path / "levels_study.py").write_text(OWN_CODE)
    monkeypatch.syspath_prepend(tmp_path)
    train = {"options": {"copies": 2}, "conditions": {"sizes": [[8, 8]], "norm": [False, "batch"]}}
    measure = {"exact": True, "control_binnings": {}}
    results = run(tmp_path, {"kind": "levels_study:Copies", "seeds": 5, "train": train, "measure": measure})
    where = {"quantity": "redundancy", "sizes": "[8, 8]", "norm": False}
    assert judged(results, where=where, expect="above")["effect"] == pytest.approx(1)


def test_generated_tokens_are_the_target_where_a_recording_has_no_other(tmp_path, monkeypatch):
    (tmp_path / "token_study.py").write_text(OWN_CODE.replace('"target"', '"token"'))
    monkeypatch.syspath_prepend(tmp_path)
    study = {"kind": "token_study:Copies", "seeds": 1, "train": {"options": {"copies": 2}}}
    rows = run(tmp_path, study | {"measure": {"exact": True, "control_binnings": {}}}).metrics
    assert rows.set_index(["target", "quantity"])["value"]["token", "redundancy"] == pytest.approx(1)


def test_a_class_and_a_measure_of_the_users_own_need_no_edit_to_the_package(tmp_path, monkeypatch):
    (tmp_path / "own_study.py").write_text(OWN_CODE)
    monkeypatch.syspath_prepend(tmp_path)
    measures = ["broja", "own_study:nothing_shared", "imin"]
    study = {
        "kind": "own_study:Copies",
        "seeds": 1,
        "train": {"conditions": {"copies": [2, 3]}},
        "measure": {"measures": measures, "orders": ["full"], "exact": True, "control_binnings": {}},
    }
    rows = run(tmp_path, study).metrics.query("quantity == 'redundancy'")
    expected = {(2, "broja"): 1, (2, measures[1]): 0, (2, "imin"): 1, (3, "imin"): 1}  # the others take pairs
    assert rows.set_index(["copies", "measure"])["value"].to_dict() == pytest.approx(expected, abs=1e-6)
    assert [name for name, _ in planned(study)[0].user_files["measure"]] == ["own_study"]


def test_analyze_treats_a_measure_of_ones_own_as_it_does_the_same_built_in():
    units = np.random.default_rng(0).normal(size=(300, 2))
    least = ia.Measure(lambda outcomes: outcomes.nodes.lowest(outcomes.mutual_information), name="least")
    own, mmi = (ia.analyze(units, units.sum(1) > 0, measure=each, n_surrogates=9) for each in (least, "mmi"))
    assert (own.measure, own.synergy.plugin) == ("least", pytest.approx(mmi.synergy.plugin))
    assert own.synergy.value == pytest.approx(mmi.synergy.value, abs=0.01)
    with pytest.raises(ia.InputError, match="a redundancy for each of the nodes"):
        ia.analyze(units, units.sum(1) > 0, measure=ia.Measure(lambda outcomes: 0.0))


def test_a_study_takes_every_measure_of_the_catalogue():
    assert MEASURES == information.MEASURES


def test_a_saved_recording_needs_no_more_than_its_pattern(tmp_path):
    arrays = {"fc1": np.arange(8.0).reshape(4, 2), "fc1_b": np.eye(4)}
    saved = ia.Recording(arrays, episodes=[0, 0, 1, 1], labels={"target": list("abab")})
    saved.save(tmp_path / "0.parquet")
    assert read_recording(tmp_path / "0.parquet", Files(files="{seed}.parquet")) == saved


def test_the_measure_step_asks_the_further_questions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, episodes = np.random.default_rng(0), np.arange(600) // 50
    for seed in range(5):
        cue, units = rng.integers(2, size=600), rng.normal(size=(600, 3))
        units[:, 0] += 2 * cue
        units[1:, 1] += units[:-1, 2]
        labels = {"target": cue ^ (rng.random(600) < 0.1), "cue": cue}
        ia.Recording({"units": units}, labels=labels, episodes=episodes).save(f"{seed}.parquet")
    measure = {"links": [{}, {"given": "cue"}], "dynamics": ["*"], "interactions": ["*"], "search": [2]}
    measure |= {"surrogates": 9, "control_binnings": STUDY["measure"]["control_binnings"]}
    results = run(
        tmp_path,
        {"kind": "recordings", "record": {"files": "{seed}.parquet", "labels": ["cue"]}, "measure": measure},
    )
    corrected = results.metrics.query("estimator == 'corrected' and binning != 'halves'")
    means = corrected.groupby(["target", "quantity"])["value"].mean()
    assert (
        abs(means["target | cue", "mutual_information"]) < 0.03 < 0.1 < means["target", "mutual_information"]
    )
    assert means["units+1", "y->x"] > 0.1 and {"o_information", "best_synergy"} <= set(corrected["quantity"])
    for quantity in ("y->x", "best_synergy"):
        claim = judged(results, where={"quantity": quantity}, plus=[{}], expect="above", baseline=-1)
        assert claim["controlled_verdict"] == "supported"
    assert "further" in [exhibit.name for exhibit in exhibits(results)]
