"""Tables with known effects, and verdicts on them."""

import numpy as np
import pandas as pd

from infoatoms.experiment.claims.evidence import Evidence, Source
from infoatoms.experiment.claims.settings import Claim
from infoatoms.experiment.claims.verdicts import judge
from infoatoms.studies.thesis import thesis_preferences

A_ABOVE_B = {
    "where": {"study": "s"},
    "plus": [{"condition": "a"}],
    "minus": [{"condition": "b"}],
    "expect": "above",
}


def planted(means, seeds=range(30), noise=0.1, rng=0, centred=True, **columns):
    """A row per condition and seed. Seeds differ by far more than any effect, so only pairing finds one."""
    errors = np.random.default_rng(rng).normal(0, noise, (len(seeds), len(means)))
    errors -= centred * errors.mean(axis=0)
    rows = [
        {"seed": seed, "condition": condition, "value": 10 * np.sin(seed) + mean + error, **columns}
        for seed, own in zip(seeds, errors, strict=True)
        for (condition, mean), error in zip(means.items(), own, strict=True)
    ]
    return pd.DataFrame(rows)


def verdicts(claims, metrics, controls=None, quick=False, **tables):
    read = {"metrics": metrics, **tables}.get
    evidence = Evidence({"s": Source(read, controls or {}, quick, thesis_preferences([]))})
    family = {f"claim{at}": Claim.model_validate({**A_ABOVE_B, **claim}) for at, claim in enumerate(claims)}
    return judge({"family": family}, evidence, 0.05)


def verdict(metrics, controls=None, tables=None, quick=False, **claim):
    return verdicts([claim], metrics, controls, quick, **(tables or {}))[0]
