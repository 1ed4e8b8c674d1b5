"""What the study stores: learned counts as safetensors, and each group's trials as a `Recording`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors import safe_open
from safetensors.numpy import save

from infoatoms.active_inference import READINGS, TERMS, History, Model
from infoatoms.files import check_format_version
from infoatoms.recordings import Recording

from .task import FACTORS, MODALITIES, is_correct

FORMAT_VERSION = 1
_COUNTS = ("likelihood_counts", "transition_counts", "initial_counts")


def save_counts(path: Path, models: Sequence[Model]) -> None:
    """Store each array of counts under a name such as `likelihood_counts.0`, with a leading subject axis."""
    arrays = {
        f"{name}.{i}": np.stack([getattr(model, name)[i] for model in models])
        for name in _COUNTS
        for i in range(len(getattr(models[0], name) or ()))
    }
    # safetensors' own writer would hide a full disk behind an error that is no OSError.
    path.write_bytes(save(arrays, metadata={"format_version": str(FORMAT_VERSION)}))


def load_counts(path: Path, model: Model) -> list[Model]:
    """`model` with each stored subject's counts."""
    with safe_open(path, framework="numpy") as file:
        check_format_version(int(file.metadata()["format_version"]), FORMAT_VERSION, path)
        stored = {
            name: [file.get_tensor(f"{name}.{i}") for i in range(len(counts))]
            for name in _COUNTS
            if (counts := getattr(model, name))
        }
    return [
        model.replace(**{name: [array[subject] for array in arrays] for name, arrays in stored.items()})
        for subject in range(len(stored["likelihood_counts"][0]))
    ]


def recording_of(history: History) -> Recording:
    """A row for each subject, trial and epoch. Each trial is an episode."""
    subject, trial, epoch = (index.ravel() for index in np.indices(history.precision.shape))
    arrays = {"correct": is_correct(history)[subject, trial]}
    for f, factor in enumerate(FACTORS):
        arrays[f"true_{factor}"] = history.states[..., f].ravel()
        arrays[f"belief_{factor}"] = history.running_beliefs[f][subject, trial, epoch, epoch].astype(
            np.float32
        )
        arrays[f"final_belief_{factor}"] = history.beliefs[f][subject, trial, epoch].astype(np.float32)
    arrays |= {modality: history.outcomes[..., g].ravel() for g, modality in enumerate(MODALITIES)}
    arrays |= {
        f"{reading}_terms": history.terms(reading).to_frame("epoch").to_numpy() for reading in READINGS
    }
    return Recording(
        arrays,
        episodes=subject * len(history.trials) + trial,
        labels={"seed": np.array(history.subjects)[subject], "trial": trial + 1, "epoch": epoch + 1},
        metadata={"factors": dict(FACTORS), "modalities": dict(MODALITIES), "terms": TERMS},
    )


def load_trials(path: Path) -> pd.DataFrame:
    """A recording as a row for each seed and trial, with `behaviour/correct` and each `<reading>/<term>`."""
    recording = Recording.load(path, arrays=["correct", *(f"{reading}_terms" for reading in READINGS)])
    columns = {name: recording.labels[name] for name in ("seed", "trial")}
    for reading in reversed(READINGS):  # as the paper gives them first
        columns |= {f"{reading}/{term}": recording[f"{reading}_terms"][:, i] for i, term in enumerate(TERMS)}
    trials = pd.DataFrame(columns).groupby(["seed", "trial"], sort=False).sum()
    correct = recording["correct"][recording.labels["epoch"] == 1, 0]
    return trials.assign(**{"behaviour/correct": correct.astype(float)})
