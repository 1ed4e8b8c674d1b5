"""Close looks at one subject: its counts, its belief updating, and its response to a violation."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from infoatoms.active_inference import History, Model, simulate
from infoatoms.active_inference.terms import labelled_table

from .task import AUDITION, EVALUATION, FACTORS, MODALITIES, WORDS

SECONDS_PER_ITERATION = 1 / 64
FEEDBACK = ("right", "wrong")


def repeat_red(model: Model) -> History:
    """Two runs of one trial in which "red" is heard and said. The second is told that it was wrong."""
    epochs = range(model.n_epochs)
    outcomes = np.full((len(FEEDBACK), 1, len(epochs), len(MODALITIES)), -1)
    outcomes[:, 0, -1, EVALUATION] = [MODALITIES["evaluation"].index(told) for told in FEEDBACK]
    return simulate(
        model,
        seeds=[0, 0],  # whatever is drawn is certain
        states=[(0, 0, epoch) for epoch in epochs],
        outcomes=outcomes,
        actions=np.zeros((len(epochs) - 1, len(FACTORS))),
        traces=["signals"],
    )


def _seconds(signal: np.ndarray) -> np.ndarray:
    return SECONDS_PER_ITERATION * np.arange(1, signal.shape[2] * signal.shape[3] + 1)


def firing_table(model: Model) -> pd.DataFrame:
    """Each unit's firing rate through a correct trial."""
    tables = {}
    for (factor, levels), rates in zip(FACTORS.items(), repeat_red(model).firing_rates, strict=True):
        axes = {
            "seconds": _seconds(rates).tolist(),
            "about_epoch": range(1, model.n_epochs + 1),
            "level": levels,
        }
        tables[factor] = labelled_table(axes, {"belief": rates[0].ravel()})
    return pd.concat(tables, names=["factor"]).reset_index()


def violation_table(model: Model) -> pd.DataFrame:
    """One unit's field potential with each feedback, and the mismatch response: wrong minus right."""
    potentials = repeat_red(model).field_potentials[list(FACTORS).index("target")]
    # The paper does not name the unit that it plots. This one has the polarity that its caption describes.
    right, wrong = potentials[..., -1, WORDS.index("square")].reshape(len(FEEDBACK), -1)
    return pd.DataFrame(
        {"seconds": _seconds(potentials), "right": right, "wrong": wrong, "mismatch": wrong - right}
    )


def counts_table(models: Mapping[str, Model]) -> pd.DataFrame:
    """The counts for hearing each word after saying each, at epoch 3 with the target "triangle"."""
    audition = [(model.likelihood_counts or model.likelihood)[AUDITION] for model in models.values()]
    counts = np.stack(audition)[..., WORDS.index("triangle"), -1]
    axes = {"when": list(models), "heard": WORDS, "repeated": FACTORS["repeated"]}
    return labelled_table(axes, {"count": counts.ravel()}).reset_index()
