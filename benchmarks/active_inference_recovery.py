"""What `fit` recovers of made-up patients: `python -m benchmarks.active_inference_recovery [TRIALS ...]`."""

import sys

import numpy as np
import pandas as pd

from infoatoms.active_inference import compare_fits, fit, plausible_models, simulate
from infoatoms.studies.word_repetition.task import patient

LESIONS = {
    "intact": [],
    "extrinsic": ["extrinsic"],
    "intrinsic": ["intrinsic"],
    "dual": ["extrinsic", "intrinsic"],
}
TRUE = {"action_precision": (4, 32), "extrinsic": (0.2, 2), "intrinsic": (0.2, 1)}
SEARCHED = {"action_precision": (0.5, 64), "extrinsic": (0.05, 8), "intrinsic": (0.05, 4)}
PAPER = {"extrinsic": 0.4, "intrinsic": 0.5}
GROUP = 25


def draw_subjects():
    """Each subject's lesion, and its parameters, which are log-uniform."""
    rng = np.random.default_rng(0)
    return [
        (lesion, {name: np.exp(rng.uniform(*np.log(TRUE[name]))) for name in ["action_precision", *sites]})
        for lesion, sites in LESIONS.items()
        for _ in range(GROUP)
    ]


def score(truth, value, low, high):
    return {
        "rank correlation": pd.Series(truth).corr(pd.Series(value), method="spearman"),
        "median error (%)": 100 * np.median(abs(value / truth - 1)),
        "covered (%)": 100 * np.mean((low - 1e-9 <= truth) & (truth <= high + 1e-9)),
    }


def recovery(result, truths, history):
    """Of one group's parameters and terms, by the fit of its own kind of lesion."""
    rows = {}
    for name, table in result.parameters.groupby("parameter"):
        found = table[["value", "low", "high"]].to_numpy().T
        rows[name] = score(np.array([each[name] for each in truths]), *found)
        rows[name]["identified (%)"] = 100 * table["identified"].mean()
    for term in ("degeneracy", "redundancy") if len(rows) > 1 else ():
        found = result.subjects[[term, f"{term}_low", f"{term}_high"]].to_numpy().T
        rows[term] = score(history.terms().total(term).mean(axis=1), *found)
    return pd.DataFrame(rows).T


def verdicts(fits):
    """For how many subjects each model is plausible, and for how many it has the best BIC."""
    best = compare_fits(fits).idxmax(axis=1).value_counts().reindex(list(LESIONS), fill_value=0)
    return pd.concat({"plausible": plausible_models(fits).sum(), "best BIC": best})


def study(trials):
    subjects, confusion, recovered = draw_subjects(), {}, {}
    for number, lesion in enumerate(LESIONS):
        truths = [truth for kind, truth in subjects if kind == lesion]
        history = simulate([patient(**truth) for truth in truths], trials, GROUP * number + np.arange(GROUP))
        fits = {
            name: fit(
                patient,
                history.outcomes,
                history.actions,
                {key: SEARCHED[key] for key in ["action_precision", *sites]},
                level=0.95 if name == lesion else None,
            )
            for name, sites in LESIONS.items()
        }
        confusion[lesion] = verdicts(fits)
        recovered[lesion] = recovery(fits[lesion], truths, history)
    print(f"\n### {trials} trials: the true lesion (rows), and the verdicts on each model\n")
    print(
        pd.DataFrame(confusion).T.to_string(),
        pd.concat(recovered).round(2).to_string(),
        sep="\n\n",
        flush=True,
    )


def at_known_strengths(trials):
    """The paper's four groups, when only the action precision has to be fitted."""
    groups = {name: patient(**{site: PAPER[site] for site in sites}) for name, sites in LESIONS.items()}
    confusion, free = {}, {"action_precision": SEARCHED["action_precision"]}
    for lesion, model in groups.items():
        history = simulate(model, trials, range(GROUP))
        fits = {
            name: fit(each, history.outcomes, history.actions, free, level=None)
            for name, each in groups.items()
        }
        confusion[lesion] = verdicts(fits)
    print(f"\n### {trials} trials, with the paper's strengths known\n")
    print(pd.DataFrame(confusion).T.to_string())


def main():
    for trials in map(int, sys.argv[1:] or [100]):
        study(trials)
        at_known_strengths(trials)


if __name__ == "__main__":
    main()
