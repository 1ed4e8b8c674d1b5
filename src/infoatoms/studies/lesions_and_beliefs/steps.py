"""The steps of a logic-gate study and of the word-repetition study, each with the other's analysis added."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from infoatoms.experiment.base import Job
from infoatoms.experiment.binning import MAIN_BINNING, Binning
from infoatoms.experiment.claims.statistics import rank_correlation
from infoatoms.experiment.measuring import Link, Sampling, binned, measure_links
from infoatoms.experiment.parts import part_condition, run_parts, write_tables
from infoatoms.experiment.tables import metrics_table
from infoatoms.information import decompose
from infoatoms.recordings import Recording
from infoatoms.studies.lesions_and_beliefs.settings import NETWORKS, SUBJECTS, Beliefs, LesionsAndBeliefsStudy
from infoatoms.studies.word_repetition.groups import GROUPS

DAMAGE_FILE = "damage.parquet"
BELIEF_FACTORS = ("target", "repeated")


def train(job: Job[LesionsAndBeliefsStudy]) -> None:
    write_tables(job, run_parts(job, "train", job.study.parts()))


def record(job: Job[LesionsAndBeliefsStudy]) -> None:
    from infoatoms.studies.lesions_and_beliefs.lesions import lesion_networks

    run_parts(job, "record", job.study.parts())
    damage = lesion_networks(job.checkpoints / NETWORKS, job.study.train.networks, job.seeds)
    pd.concat(damage).to_parquet(job.out / DAMAGE_FILE, index=False)


def measure(job: Job[LesionsAndBeliefsStudy]) -> None:
    metrics = run_parts(job, "measure", job.study.parts())["metrics"]
    pairs = pd.read_parquet(job.activations / DAMAGE_FILE).merge(pd.concat(_pair_redundancy(job)))
    pairs["condition"] = [part_condition(NETWORKS, condition) for condition in pairs["condition"]]
    beliefs = [
        {**row, "condition": part_condition(SUBJECTS, group.name)}
        for group in GROUPS
        for row in belief_atoms(
            Recording.load(job.activations / SUBJECTS / f"{group.name}.parquet"), job.study.measure.beliefs
        )
    ]
    tables = {"metrics": metrics, "pairs": pairs, "layers": layer_summaries(pairs)}
    write_tables(job, {**tables, "beliefs": metrics_table(beliefs, extra=["epoch"])})


def layer_summaries(pairs: pd.DataFrame) -> pd.DataFrame:
    """Each layer's means over its pairs, and the `agreement` of their redundancy with their excess damage.

    That is a rank correlation, or 0 where either is the same for every pair, as nothing is then predicted.
    """
    layers = pairs.drop(columns=["first", "second"]).groupby(
        ["seed", "condition", "source", "binning"], sort=False
    )
    agreement = [rank_correlation(*layer[["redundancy", "excess"]].to_numpy().T) for _, layer in layers]
    return layers.mean().assign(agreement=np.nan_to_num(agreement)).reset_index()


def _pair_redundancy(job: Job[LesionsAndBeliefsStudy]) -> Iterator[pd.DataFrame]:
    """What each pair of units in each trained network shares about its output, by the first measure."""
    training, settings = job.study.train.networks, job.study.measure.networks
    binnings = {MAIN_BINNING: settings.binning, **settings.control_binnings}
    for gate in training.gates:
        trained = Recording.load(job.activations / NETWORKS / f"{gate}.parquet").where(epoch=training.epochs)
        for (condition, seed), network in trained.groups("condition", "seed"):
            output = np.argmax(network["logits"], axis=1)
            for layer in (name for name in network if name.startswith("layer")):
                for name, binning in binnings.items():
                    result = decompose(binning.symbols(network[layer]), output, measure=settings.measures[0])
                    where = {"seed": seed, "condition": condition, "source": layer, "binning": name}
                    pairs = dict(zip(("first", "second"), result.subsets.T, strict=True))
                    yield pd.DataFrame({**where, **pairs, "redundancy": result.per_subset("redundancy")})


def belief_atoms(group: Recording, settings: Beliefs) -> Iterator[dict[str, object]]:
    """At each epoch, what a subject's beliefs about the two words carry about the word that it was given."""
    for (seed, epoch), trials in group.groups("seed", "epoch"):
        sampling = Sampling(settings.surrogates, seed)
        for row in measure_links(partial(_belief_links, trials), {"": settings.binning}, ["imin"], sampling):
            yield {"seed": seed, "epoch": epoch, **row}


def _belief_links(trials: Recording, binning: Binning | None) -> Iterator[Link]:
    target, repeated = (trials[f"belief_{factor}"] for factor in BELIEF_FACTORS)
    beliefs = binned(np.hstack([target, repeated]), binning)
    factors = np.split(np.arange(beliefs.shape[1]), [target.shape[1]])
    yield Link("beliefs", "word", 2, beliefs, trials["true_target"], {"groups": factors})
