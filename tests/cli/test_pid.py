import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.io
from typer.testing import CliRunner

import infoatoms as ia
from infoatoms.cli import app
from infoatoms.errors import MissingPackageError

X = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3)), columns=["h0", "h1", "h2"])
TABLE = X.assign(label=np.where(X["h0"] * X["h1"] > 0, "same", "other"), trial=np.arange(400) // 50)
ARGUMENTS = ["--sources", "h*", "--target", "label", "--n-surrogates", "40"]
WRITERS = {
    "t.csv": lambda path: TABLE.to_csv(path, index=False),
    "excel.csv": lambda path: TABLE.to_csv(path, sep=";", decimal=",", encoding="utf-8-sig"),
    "t.tsv": lambda path: TABLE.to_csv(path, sep="\t"),
    "t.parquet": TABLE.to_parquet,
    "aligned.txt": lambda path: TABLE.to_string(path, float_format=str),
    "t.mat": lambda path: scipy.io.savemat(
        path, {"h": X.to_numpy(), "label": TABLE["label"].to_numpy(object)}
    ),
    "t.npz": lambda path: np.savez(path, h=X, label=TABLE["label"].tolist()),
}


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    WRITERS["t.csv"]("t.csv")


def pid(*arguments, file="t.csv"):
    return CliRunner().invoke(app, ["pid", file, *ARGUMENTS, *arguments], catch_exceptions=False)


def expected(**options):
    return ia.analyze(X, TABLE["label"], n_surrogates=40, **options)


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_prints_what_analyze_gives(name):
    WRITERS[name](name)
    assert json.loads(pid("--json", file=name).stdout) == expected().to_dict()


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ("--order all --bins 2 --measure mmi", {"order": None, "bins": 2, "measure": "mmi"}),
        ("--edges -1,0,1 --interval 0.9 --seed 3", {"edges": [-1, 0, 1], "interval": 0.9, "seed": 3}),
        ("--episodes trial", {"episodes": TABLE["trial"]}),
    ],
)
def test_options_reach_analyze(arguments, options):
    assert pid(*arguments.split()).stdout == f"{expected(**options)}\n"


def test_episode_id_makes_a_time_series_unless_rows_are_to_be_permuted():
    TABLE.rename(columns={"trial": "episode_id"}).to_csv("t.csv", index=False)
    printed = pid("--sources", "*")
    assert printed.stdout == f"{expected(episodes=TABLE['trial'])}\n"
    assert "episode_id" in printed.stderr
    permuted = pid("--surrogates", "permutation", "--interval", "0.9")
    assert permuted.stdout == f"{expected(surrogates='permutation', interval=0.9)}\n"


def test_results_are_written_as_json_and_csv(tmp_path):
    TABLE.rename(columns={"h0": "=h0"}).to_csv("t.csv", index=False)
    printed = pid(
        "--sources",
        "=h0",
        *["--json", "--out", "r.json", "--out", "r.csv", "--subsets-out", "s.csv"],
    )
    result = json.loads(printed.stdout)
    assert json.loads((tmp_path / "r.json").read_text()) == result
    assert pd.read_csv("r.csv", index_col=0).loc["synergy"].to_dict() == pytest.approx(result["synergy"])
    assert pd.read_csv("s.csv").set_index("sources")["synergy"].idxmax() == "h1 & =h0"


def test_results_are_plotted(tmp_path):
    pytest.importorskip("matplotlib")
    pid("--out", "r.png")
    asked("--dynamics", "--episodes", "trial", "--out", "d.png")
    assert [(tmp_path / name).read_bytes()[:4] for name in ("r.png", "d.png")] == [b"\x89PNG"] * 2


def test_a_plot_without_matplotlib_is_refused_before_the_file_is_read(monkeypatch):
    monkeypatch.setattr("infoatoms.optional.is_installed", lambda module: False)
    with pytest.raises(MissingPackageError, match=r"Drawing r\.png"):
        pid("--out", "r.png", file="absent.csv")


def test_dropped_rows_are_reported_beside_clean_json():
    pd.concat([TABLE, TABLE[:2].assign(h1=np.nan)]).to_csv("t.csv")
    printed = pid("--json", "--drop-missing")
    assert "Left out 2 of 402 rows" in printed.stderr
    assert json.loads(printed.stdout) == expected().to_dict()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--out ./t.csv", "overwrite your data"),
        ("--out r.xlsx", "must end in"),
        ("--no-header", "No column matches 'label'"),
        ("--sheet one", "--sheet does not apply"),
        ("--dim-order ps", "--dim-order does not apply"),
        ("--order two", "whole number"),
        ("--order 4", "pass --order all"),
        ("--edges a,b", "edges as numbers"),
        ("--device cuda:99", "--device 'cuda:99'"),
    ],
)
def test_a_mistake_is_explained_in_the_commands_own_terms(arguments, message):
    with pytest.raises(ia.InputError, match=message):
        pid(*arguments.split())


def test_the_command_loads_no_framework_and_fails_without_a_traceback():
    command = [sys.executable, "-X", "importtime", "-m", "infoatoms", "pid", "t.csv", *ARGUMENTS]
    done = subprocess.run([*command, "--order", "4"], capture_output=True, text=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert "numpy" in loaded
    assert not loaded & {"torch", "mlflow", "prefect", "matplotlib", "h5py", "python_calamine"}


def test_long_ids_are_never_rounded_into_one():
    TABLE.assign(label=2**60 + TABLE["label"].eq("same").astype("int64")).to_csv("t.csv")
    with pytest.raises(ia.InputError, match="too long to read exactly"):
        pid()
    found = json.loads(pid("--json", "--labels", "label").stdout)
    assert found["synergy"]["plugin"] == pytest.approx(expected().synergy.plugin)


def test_discrete_takes_fractions_as_symbols():
    bits = (X > 0).assign(label=TABLE["label"])
    bits.astype({"h0": int, "h1": int, "h2": int}).to_csv("whole.csv")
    bits.assign(**{name: bits[name] + 0.5 for name in X}).to_csv("halves.csv")
    whole, halves = (
        CliRunner().invoke(app, ["pid", name, *ARGUMENTS, "--discrete", "--order", "full", "--json"])
        for name in ("whole.csv", "halves.csv")
    )
    assert json.loads(halves.stdout) == json.loads(whole.stdout)
    assert json.loads(halves.stdout)["mutual_information"]["plugin"] > 0.99


def asked(*arguments):
    common = ["pid", "t.csv", "--sources", "h*", "--n-surrogates", "40", "--json"]
    result = CliRunner().invoke(app, [*common, *arguments], catch_exceptions=False)
    return json.loads(result.stdout)


def test_each_further_question_prints_what_its_function_gives():
    label, trial, few = TABLE["label"], TABLE["trial"], {"n_surrogates": 40}
    assert (
        asked("--target", "label", "--given", "trial", "--lag", "1") == expected(given=trial, lag=1).to_dict()
    )
    dynamics = ia.analyze_dynamics(X, episodes=trial, **few)
    assert asked("--dynamics", "--episodes", "trial") == dynamics.to_dict()
    assert asked("--interactions", "--subsets-out", "s.csv") == ia.analyze_interactions(X, **few).to_dict()
    assert pd.read_csv("s.csv")["sources"].tolist() == ["h0 & h1 & h2"]
    assert asked("--target", "label", "--search", "2")["sources"] == ["h0", "h1"]
    sides = (ia.analyze(X[names], label, **few) for names in (["h0", "h1"], ["h2"]))
    assert asked("--target", "label", "--compare-with", "h2") == ia.compare(*sides).to_dict()


def test_significant_pairs_are_listed_by_name():
    assert (
        "Significant synergy: 1" in (printed := pid("--significant", "synergy").stdout)
        and "h0 & h1" in printed
    )
    units = asked("--target", "label", "--significant", "synergy", "--per", "unit")["significant"]
    assert sorted(unit["sources"] for unit in units) == ["h0", "h1"]


def test_over_time_takes_each_episode_as_a_trial():
    label = TABLE["label"][1::2].repeat(2).to_numpy()
    TABLE.assign(label=label, trial=np.arange(400) // 2).to_csv("t.csv", index=False)
    found = asked(
        "--target", "label", "--episodes", "trial", "--over-time", "--significant", "mutual_information"
    )
    assert [row["time"] for row in found["significant"]] == [1]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ([], "Name the --target"),
        (["--dynamics", "--interactions"], "different questions"),
        (["--dynamics", "--target", "label"], "Leave out --target"),
        (["--interactions", "--lag", "1"], "--lag does not apply to --interactions"),
        (["--target", "label", "--over-time"], "needs --episodes"),
        (["--target", "label", "--per", "unit"], "only with --significant"),
    ],
)
def test_options_that_do_not_go_together_are_named(arguments, advice):
    with pytest.raises(ia.InputError, match=advice):
        asked(*arguments)


def test_a_lag_does_not_reach_across_rows_that_were_left_out():
    bits = np.random.default_rng(0).integers(2, size=(2000, 2)).astype(float)
    table = pd.DataFrame(bits, columns=["h0", "h1"]).assign(label=np.roll(bits[:, 0] != bits[:, 1], 2))
    table.loc[::5, "h1"] = np.nan
    table.to_csv("t.csv", index=False)
    assert asked("--target", "label", "--lag", "2", "--drop-missing")["synergy"]["value"] > 0.95
