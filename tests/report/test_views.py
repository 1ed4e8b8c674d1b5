"""Every view of a study shows what its metrics table holds, with each seed counted once."""

import json

import pytest

from infoatoms.cli.printing import print_publication
from infoatoms.experiment.results import collect
from infoatoms.experiment.summary import summary_table, write_summary
from infoatoms.experiment.units import Workspace, complete, units_of
from infoatoms.pipeline.artifact import Page
from infoatoms.pipeline.publish import Publication
from infoatoms.studies.agents.figures import exhibits
from infoatoms.studies.agents.settings import AgentStudy
from infoatoms.tracking.studies import StudyLogger

STUDY = {
    "seeds": 3,
    "train": {
        "stages": [{"task": {"gymnasium": "CartPole-v1", "solved_at": 1.0}}],
        "max_steps": 64,
        "max_test_steps": 30,
        "ppo": {"n_steps": 64, "n_epochs": 1},
    },
    "record": {"episodes": 1},
    "measure": {"samples": ["greedy"], "measures": ["mmi", "imin"]},
}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("views"))


@pytest.fixture(scope="module")
def results(workspace):
    """Seed 0 has two checkpoints at its last step, `solved` and `end`. The others have only `end`."""
    units = units_of("pole", AgentStudy.model_validate(STUDY))
    for unit in units:
        complete(workspace, unit)
    results = collect(workspace, units)
    results.metrics = results.metrics.query("seed == 0 or checkpoint != 'solved'")
    return results


@pytest.fixture(scope="module")
def synergy(results):
    """Each seed's input synergy at the end."""
    rows = results.metrics.query(
        "training_step == 64 and quantity == 'synergy' and measure == 'imin' and source == 'input'"
    )
    by_seed = rows.query("checkpoint == 'end'").set_index("seed")["value"]
    assert abs(rows["value"].mean() - by_seed.mean()) > 0.002  # or counting a seed twice would not show
    return by_seed


def test_the_terminal_shows_the_mean_over_seeds(results, synergy, capsys):
    print_publication(Publication([results], "report.html"))
    (line,) = (line for line in capsys.readouterr().out.splitlines() if "pole" in line)
    assert line.split()[:6] == ["pole", "3", "imin", "input", "layer1", f"{synergy.mean():.3f}"]


def test_the_summary_file_holds_the_mean_over_seeds(workspace, results, synergy):
    write_summary(workspace, [results])
    summary = json.loads((workspace.results / "summary.json").read_text())
    assert summary["pole"]["synergy/imin/input/layer1"] == round(synergy.mean(), 6)


def test_prefect_gets_the_mean_over_seeds(workspace, results, synergy):
    (workspace.results / "claims.json").write_text("[]")
    page = Page(workspace.root, ["pole"])
    page.add_studies(Publication([results], workspace.results / "report.html"))
    assert f"| pole | 3 | imin | input | layer1 | {synergy.mean():.3f} |" in page.markdown


def test_the_figure_shows_the_mean_over_seeds(results, synergy):
    (figure,) = (each for each in exhibits(results) if each.name == "synergy-imin")
    (point,) = figure.data.query("source == 'input' and point == 'E'").itertuples()
    assert (point.mean, point.sem, point.n_seeds) == pytest.approx((synergy.mean(), synergy.sem(), 3))


def test_mlflow_has_one_point_for_each_seed_and_step(workspace, results, synergy, empty_store):
    empty_store(workspace.root)
    logger = StudyLogger(workspace.root, "agents")
    parent = logger.client.get_run(logger.log(results).info.run_id)
    assert parent.data.metrics["synergy/input_to_layer1 imin_order_2"] == pytest.approx(synergy.mean())
    runs = logger.find(level="run")
    assert len(runs) == 3
    for run in runs:
        points = logger.client.get_metric_history(run.info.run_id, "synergy/input_to_layer1 imin_order_2")
        assert [each.value for each in points if each.step == 64] == [synergy[int(run.data.params["seed"])]]


def test_the_summary_counts_the_seeds_that_could_be_estimated(results, synergy, monkeypatch):
    values = results.metrics["value"].where(results.metrics["seed"] != 1)
    monkeypatch.setattr(results, "metrics", results.metrics.assign(value=values))
    (row,) = summary_table([results]).itertuples()
    assert (row.seeds, row.synergy) == (2, pytest.approx(synergy.drop(1).mean()))
