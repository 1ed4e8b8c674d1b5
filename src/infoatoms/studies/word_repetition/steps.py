"""The study's three steps: learn the task, test every group, and score each subject."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from infoatoms.active_inference import READINGS, TERMS, History, Model, simulate
from infoatoms.experiment.base import Job
from infoatoms.experiment.tables import curves_table, metrics_table, run_row, runs_table
from infoatoms.recordings import Recording

from . import probes
from .groups import GROUPS, LEARNERS, PAPER_GROUPS, Group
from .settings import WordRepetitionStudy
from .storage import load_counts, load_trials, recording_of, save_counts
from .task import FACTORS, group_models, intact_models, is_correct, lesioned, word_repetition_model

COUNTS_FILE = "counts.safetensors"
LEARNING_FILE = "learning.parquet"
DOSES_FILE = "doses.parquet"
CURVE_POINTS = 100

WordJob = Job[WordRepetitionStudy]


def _run(models: Sequence[Model], trials: int, job: WordJob, traces: Sequence[str] = ()) -> History:
    # One thread, because the pipeline gives each core its own unit.
    return simulate(models[0] if len(models) == 1 else models, trials, job.seeds, traces=traces, threads=1)


def train(job: WordJob) -> None:
    """Let every subject learn the task, with the spurious word connected."""
    history = _run([word_repetition_model(job.study.train)], job.study.train.trials, job, ["beliefs"])
    save_counts(job.out / COUNTS_FILE, history.learned_models())
    recording_of(history).save(job.out / LEARNING_FILE)
    rows = [
        run_row(group.name, None, [COUNTS_FILE] if group == LEARNERS else [], **group._asdict())
        for group in GROUPS
    ]
    job.write_table("runs", runs_table(rows))


def record(job: WordJob) -> None:
    """Test each group, sweep the lesions' strength, and probe the first subject."""
    testing, naive = job.study.record, word_repetition_model(job.study.train)
    learned = load_counts(job.checkpoints / COUNTS_FILE, naive)
    starts, ends = {LEARNERS: naive}, {LEARNERS: learned[0]}
    for group in GROUPS:
        if group == LEARNERS:  # the paper scores them on their last trials of learning
            learning = Recording.load(job.checkpoints / LEARNING_FILE)
            recording = learning.select(learning.labels["trial"] > job.study.train.trials - testing.trials)
        else:
            models = group_models(group, learned, testing)
            history = _run(models, testing.trials, job, ["beliefs"])
            recording, starts[group] = recording_of(history), models[0]
            if group.lesion == "control":
                ends[group] = history.learned_models()[0]
        recording.save(job.out / f"{group.name}.parquet")
    _probe(job, starts, ends)
    if testing.dose_response.extrinsic or testing.dose_response.intrinsic:
        _sweep_doses(job, learned).to_parquet(job.out / DOSES_FILE)


def _probe(job: WordJob, starts: dict[Group, Model], ends: dict[Group, Model]) -> None:
    """Write the tables behind Figures 3, 5 and 9, from one subject's models before and after its trials."""
    trained = {group: ends[group] if group == LEARNERS else starts[group] for group in ends}
    tables = {
        "counts": {
            group: probes.counts_table({"before": starts[group], "after": ends[group]}) for group in ends
        },
        "firing": {group: probes.firing_table(model) for group, model in trained.items()},
        "violation": {
            group: probes.violation_table(starts[group]) for group in PAPER_GROUPS if group.spurious == "N"
        },
    }
    for name, parts in tables.items():
        job.write_table(
            name, pd.concat(t.assign(condition=g.name, seed=job.seeds[0]) for g, t in parts.items())
        )


def _sweep_doses(job: WordJob, learned: Sequence[Model]) -> pd.DataFrame:
    """Each subject's mean scores for every pair of lesion precisions. NaN stands for no lesion."""
    testing, sweep = job.study.record, job.study.record.dose_response
    extrinsic, intrinsic = (
        {math.nan: None} | {value: lesion.model_copy(update={"precision": value}) for value in values}
        for lesion, values in (
            (testing.extrinsic_lesion, sweep.extrinsic),
            (testing.intrinsic_lesion, sweep.intrinsic),
        )
    )
    tables = []
    for spurious in "YN":
        intact = intact_models(learned, spurious, testing)
        for a, b in itertools.product(extrinsic, intrinsic):
            history = _run(
                [lesioned(model, extrinsic[a], intrinsic[b]) for model in intact], testing.trials, job
            )
            scores = {
                f"{r}/{term}": history.terms(r).total(term).mean(axis=1) for r in READINGS for term in TERMS
            }
            labels = {"seed": job.seeds, "spurious": spurious, "extrinsic": a, "intrinsic": b}
            tables.append(
                pd.DataFrame({**labels, **scores, "behaviour/correct": is_correct(history).mean(axis=1)})
            )
    return pd.concat(tables, ignore_index=True)


def measure(job: WordJob) -> None:
    """Score every trial, and each subject's mean over all of its trials, the first ones and the last ones."""
    paths = {group.name: job.activations / f"{group.name}.parquet" for group in GROUPS}
    paths[LEARNERS.name] = job.checkpoints / LEARNING_FILE
    trials = _scaled(
        pd.concat({name: load_trials(path) for name, path in paths.items()}, names=["condition"]), job
    )
    job.write_table("trials", trials.reset_index())
    job.write_table("metrics", metrics_table(_subject_means(trials, job.study.record.trials)))
    job.write_table("curves", curves_table(_curves(trials)))
    if (job.activations / DOSES_FILE).exists():
        job.write_table("doses", _scaled(pd.read_parquet(job.activations / DOSES_FILE), job))


def _scaled(table: pd.DataFrame, job: WordJob) -> pd.DataFrame:
    if job.study.measure.over_factors_and_epochs == "sum":
        return table
    terms = [f"{reading}/{term}" for reading in READINGS for term in TERMS]
    return table.assign(**{name: table[name] / (len(FACTORS) * len(FACTORS["epoch"])) for name in terms})


def _subject_means(trials: pd.DataFrame, window: int) -> pd.DataFrame:
    subject = ["condition", "seed"]
    by_subject = trials.groupby(subject, sort=False)
    samples = {
        "all": trials,
        "first": by_subject.head(window).loc[[LEARNERS.name]],
        "last": by_subject.tail(window),
    }
    means = {name: part.groupby(subject, sort=False).mean() for name, part in samples.items()}
    table = pd.concat(means, names=["sample"]).melt(var_name="name", ignore_index=False).reset_index()
    table[["measure", "quantity"]] = table.pop("name").str.split("/", expand=True)
    return table.assign(estimator="plugin")


def _curves(trials: pd.DataFrame) -> pd.DataFrame:
    """Each score at the first trial and at evenly spaced ones up to the last."""
    parts = []
    for _, table in trials.reset_index().groupby("condition", sort=False):
        shown = np.linspace(1, table["trial"].max(), CURVE_POINTS).round()
        parts.append(table[table["trial"].isin(shown)].rename(columns={"trial": "training_step"}))
    return pd.concat(parts).melt(["seed", "condition", "training_step"], var_name="name")
