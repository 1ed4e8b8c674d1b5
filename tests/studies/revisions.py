"""What every step gives on a tiny study of each kind, recorded beside the study's `revisions`.

`python -m tests.studies.revisions` renews the record.
"""

import json
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.numpy import load_file

from infoatoms.experiment.base import STEPS
from infoatoms.experiment.kinds import study_class
from infoatoms.experiment.units import Workspace, complete, units_of

RECORD = Path(__file__).with_suffix(".json")
# Processors round differently. Training is kept so short that the differences stay far below this.
TOLERANCE = {"rtol": 1e-4, "atol": 1e-6}

GATES = {
    "gates": {"xor": [0, 1, 1, 0]},
    "dropouts": [0.0, 0.5],
    "widths": [4, 3],
    "epochs": 5,
    "checkpoints": 2,
}
BINNINGS = {"control_binnings": {"uniform": {"method": "uniform", "bins": 4}}}
SUBJECTS = {"trials": 30, "dose_response": {"extrinsic": [1.0], "intrinsic": [1.0]}}


def agents(*tasks, stop_at="cap"):
    training = {"max_steps": 64, "max_test_steps": 30, "widths": [6, 5], "evaluate_every": 1}
    if isinstance(tasks[0], str):  # or full health drowns the rays, and every measure is zero
        training["observation_scaling"] = "unit"
    stages = [{"task": task, "stop_at": stop_at} for task in tasks]
    return {
        "train": {**training, "stages": stages, "ppo": {"n_steps": 64, "batch_size": 32, "n_epochs": 1}},
        "record": {"checkpoints": ["initial", "threshold", "end"], "episodes": 10, "rows_per_episode": 10},
        "measure": {"surrogates": 9, "binning": {"edges": [0.0, 0.2, 0.6]}},
    }


# Each is named for its kind, with any variant after a space.
STUDIES = {
    "torch": {
        "train": {"module": "tests.studies.tiny_model"},
        "record": {"layers": ["hidden"]},
        "measure": {"surrogates": 9},
    },
    "recordings": {"measure": {"surrogates": 9}},
    "gates": {"train": GATES, "measure": BINNINGS},
    "agents": agents("xor2"),
    "agents gymnasium": agents({"gymnasium": "CartPole-v1"}),
    "word-repetition": {"train": {"trials": 30}, "record": SUBJECTS},
    "transfer": agents("unq2", "xor2"),
    "initial-synergy": agents("unq2", stop_at="solved"),
    "recurrent": {
        "train": {
            "gates": {"xor": [0, 1, 1, 0]},
            "width": 3,
            "n_envs": 4,
            "max_steps": 80,
            "ppo": {"batch_size": 40, "n_epochs": 1, "learning_rate": 0.001},
        },
        "record": {"episodes_per_pattern": 64},
        "measure": {"surrogates": 20},
    },
    "orders": {"train": {**GATES, "scales": [1, 2]}, "measure": {"orders": [2, 3]}},
    "two-papers": {
        "train": {
            "networks": {**GATES, "widths": [6, 6], "epochs": 20, "learning_rate": 0.03},
            "subjects": {"trials": 30},
        },
        "record": {"subjects": SUBJECTS},
        "measure": {"beliefs": {"surrogates": 20}},
    },
}


def digest_of(values):
    """Sums that move with the values and with their order. Text counts by its checksum."""
    values = np.ravel(values)
    if values.dtype.kind not in "biuf":
        values = np.array([zlib.crc32(str(each).encode()) / 2**32 for each in values])
    values = np.nan_to_num(values.astype(float), nan=-1, posinf=2, neginf=-2)
    # No term cancels another, so a relative tolerance means the same for every sum.
    weights = 1 + np.sin(np.arange(len(values))) / 2
    return np.array([weights @ values.clip(min=0), weights @ -values.clip(max=0)])


def arrays_in(path):
    """Named groups of arrays. A table's are apart, or a large column would drown a change in a small one."""
    if path.suffix == ".safetensors":
        return {"": [array for _, array in sorted(load_file(path).items())]}
    table = pd.read_parquet(path)
    if path.name == "metrics.table.parquet":
        groups = {name: [rows["value"]] for name, rows in table.groupby("estimator")}
        return {**groups, "labels": [table.drop(columns="value").astype(str).agg("/".join, axis=1)]}
    numbers = table.select_dtypes("floating")
    whole = table.drop(columns=numbers.columns).map(lambda cell: str(np.asarray(cell).tolist()))
    by_name = numbers.T.groupby(numbers.columns.str.rstrip("_0123456789"))
    return {**{name: [columns.to_numpy()] for name, columns in by_name}, "labels": [whole.to_numpy()]}


def outcome(name, folder):
    """The study's revisions, and a digest of what each step stored."""
    settings = {"seeds": 1, **STUDIES[name]}
    if name == "recordings":
        units = np.random.default_rng(0).normal(size=(400, 3))
        np.savez(folder / "0.npz", units=units, target=(units[:, 0] > 0) ^ (units[:, 1] > 0))
        settings["record"] = {"files": f"{folder}/{{seed}}.npz"}
    study = study_class(name.split()[0]).model_validate(settings)
    workspace, (unit,) = Workspace(folder), units_of("study", study)
    complete(workspace, unit)
    found = {"revisions": [study.revisions[step] for step in STEPS]}
    for step in STEPS:
        digests = found[step] = {}
        for path in sorted(workspace.folder(unit, step).rglob("*")):
            if path.suffix in (".parquet", ".safetensors"):
                # A step's recordings are summed together, and so are its weights.
                file = path.name.removesuffix(".table.parquet") if ".table." in path.name else path.suffix[1:]
                for group, arrays in arrays_in(path).items():
                    key = f"{file} {group}".strip()
                    digests[key] = (sum(map(digest_of, arrays)) + digests.get(key, 0)).tolist()
    return found


def unannounced_changes(name, found, recorded):
    """The steps whose results differ from the record, though no revision up to them has been raised."""
    problems = []
    for count, step in enumerate(STEPS, 1):
        new, old = found[step], recorded[step]
        changed = [key for key in new.keys() & old.keys() if not np.allclose(new[key], old[key], **TOLERANCE)]
        changed += new.keys() ^ old.keys()
        if changed and found["revisions"][:count] == recorded["revisions"][:count]:
            problems.append(f"{name}: `{step}` gives other results ({', '.join(sorted(changed))})")
    return problems


def renew():
    record, problems = json.loads(RECORD.read_text()) if RECORD.exists() else {}, []
    for name in STUDIES:
        with tempfile.TemporaryDirectory() as folder:
            found = outcome(name, Path(folder))
        problems += unannounced_changes(name, found, record.get(name, found))
        if found["revisions"] != record.get(name, {}).get("revisions"):
            record[name] = json.loads(json.dumps(found), parse_float=lambda text: float(f"{float(text):.7g}"))
    if problems:
        sys.exit("\n".join([*problems, "Raise those steps' numbers in `revisions` first."]))
    lines = [f"{json.dumps(name)}: {json.dumps(record[name])}" for name in STUDIES]
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    renew()
