"""`results/sweep/<group>/`: a view of the sweep's units, which can always be rebuilt from them."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from infoatoms.experiment.params import Params
from infoatoms.experiment.results import StoredResults
from infoatoms.experiment.sealed import fingerprint, verified_seal
from infoatoms.experiment.units import Workspace

TRIALS, SHARES, IMPORTANCE, ATTACKS = "trials.parquet", "shares.csv", "importance.csv", "adversary.json"
KEYS = {"studies", "factors", "settings", "claims", "level", "inputs", "trials_digest"}  # of a whole manifest


def sweep_folder(workspace: Workspace) -> Path:
    return workspace.results / "sweep"


class GroupResults(StoredResults):
    """One group's stored trials."""

    @property
    def settings(self) -> list[dict[str, Any]]:
        """By trial number."""
        return self.description["settings"]

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row per trial and claim. The factors' columns hold text."""
        return pd.read_parquet(self.folder / TRIALS)

    @cached_property
    def shares(self) -> pd.DataFrame:
        return pd.read_csv(self.folder / SHARES, converters={"claim": str})

    @cached_property
    def importance(self) -> pd.DataFrame:
        """A row per claim and a column per factor; NaN where the effect does not vary."""
        return pd.read_csv(self.folder / IMPORTANCE, converters={"claim": str}).set_index("claim")

    @cached_property
    def attacks(self) -> dict[str, Any]:
        return json.loads((self.folder / ATTACKS).read_bytes())

    def attacks_table(self) -> pd.DataFrame:
        def outcome(row: dict[str, Any] | None) -> str:
            if row is None or row["effect"] is None:
                return "not estimable"
            return f"{row['verdict']}: {row['effect']:.3g} [{row['low']:.3g}, {row['high']:.3g}]"

        return pd.DataFrame(
            {
                "claim": claim,
                "settings tried": attack["settings_tried"],
                "worst setting": ", ".join(
                    f"{key} {level}" for key, level in (attack["setting"] or {}).items()
                ),
                "in the search": outcome(attack["search"]),
                "on fresh seeds": outcome(attack["fresh"]),
                "overturned": "yes" if attack["overturned"] else "no",
            }
            for claim, attack in self.attacks.items()
        )

    @cached_property
    def comparison(self) -> pd.DataFrame | None:
        """If the trials differ in one choice alone: each claim's verdict and effect at each of its levels."""
        trials = self.trials
        varying = [factor for factor in self.description["factors"] if trials[factor].nunique() > 1]
        if len(varying) != 1:
            return None
        changes = trials.groupby("claim", sort=False)["verdict"].nunique() > 1
        table = changes.map({True: "yes", False: "no"}).to_frame("verdict changes")
        for level, rows in trials.set_index("claim").groupby(varying[0], sort=False):
            table[f"{varying[0]} {level}"] = rows["verdict"]
            table[f"effect, {level}"] = rows["effect"]
        return table.reset_index()

    def overview(self) -> pd.DataFrame:
        """The shares, with the choice that explains most of each effect's variance."""
        known = self.importance.dropna(how="all")
        leaders = {claim: f"{row.idxmax()} ({row.max():.0%})" for claim, row in known.iterrows()}
        table = self.shares.assign(matters_most=self.shares["claim"].map(leaders).fillna(""))
        return table.rename(columns=lambda name: name.replace("_", " "))


def sweep_digest(groups: Sequence[GroupResults]) -> str:
    return fingerprint({group.name: group.description["digest"] for group in groups})


def stored_groups(workspace: Workspace, params: Params) -> list[GroupResults]:
    folders = (sweep_folder(workspace) / name for name in params.outline.sweep.groups)
    return [GroupResults(folder) for folder in folders if (verified_seal(folder) or {}).keys() >= KEYS]
