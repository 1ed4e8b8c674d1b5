"""A robustness sweep, from params.yaml to the report, for the command line and the Prefect flow."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from infoatoms import __version__
from infoatoms.errors import InputError
from infoatoms.experiment.claims.stored import judging_code
from infoatoms.experiment.robustness import stored
from infoatoms.experiment.robustness.adversary import Row, attack
from infoatoms.experiment.robustness.design import Setting
from infoatoms.experiment.robustness.importance import importances, shares
from infoatoms.experiment.robustness.stored import GroupResults
from infoatoms.experiment.robustness.trials import Plan, batched, judge_batch, plan_group
from infoatoms.experiment.sealed import fingerprint, read_seal, scratch_beside, sealed_folder, verified_seal
from infoatoms.experiment.units import Unit
from infoatoms.files import write_csv, write_json
from infoatoms.pipeline.compute import compute, console
from infoatoms.pipeline.publish import Publication, publish
from infoatoms.pipeline.run import Run
from infoatoms.recordings.names import unknown_name


def run_sweep(run: Run, groups: Sequence[str] = (), against: Sequence[str] = ()) -> Publication:
    """Sweep the named groups, or all; then search for a setting that overturns each claim in `against`."""
    known = list(run.params.outline.sweep.groups)
    if not known:
        raise InputError("The settings have no `sweep.groups`. `infoatoms init DIR` writes an example.")
    for name in set(groups) - set(known):
        raise unknown_name(name, known, "sweep group")
    plans = [plan_group(run.params, name) for name in dict.fromkeys(groups or known)]
    claims = [claim for plan in plans for claim in plan.claims]
    for name in set(against) - set(claims):
        raise unknown_name(name, claims, "swept claim")
    for plan in plans:
        _GroupSweep(run, plan).carry_out([claim for claim in against if claim in plan.claims])
    with run.workspace.lock("results"):
        return publish(run.workspace, run.params, run.pool)


@dataclass(frozen=True)
class _GroupSweep:
    """Every trial rests on stored units and every sampler is seeded, so running again is resuming."""

    run: Run
    plan: Plan

    def carry_out(self, against: Sequence[str]) -> None:
        workspace, plan, settings = self.run.workspace, self.plan, self.plan.settings()
        console.print(f"Sweep of {plan.name}: {len(settings)} trials, {len(plan.claims)} claims.")
        batches = self._complete(plan, settings)
        description = self._description(settings, [unit for _, units in batches for unit in units])
        folder = stored.sweep_folder(workspace) / plan.name
        with workspace.lock(f"sweep-{plan.name}"):
            if (verified_seal(folder) or {}).get("inputs") == description["inputs"]:
                before = GroupResults(folder)
                trials, importance, attacks = before.trials, before.importance, before.attacks
            else:
                trials = _trials_table(settings, self._judge(plan, settings, batches))
                importance, attacks = self._importance(settings, trials), {}
            attacks |= {claim: self._attack(claim, settings, trials) for claim in against}
            description["trials_digest"] = fingerprint(trials.to_json())
            with workspace.lock("results"), sealed_folder(folder, scratch_beside(folder), description) as out:
                trials.to_parquet(out / stored.TRIALS, index=False)
                write_csv(out / stored.SHARES, shares(trials))
                write_csv(out / stored.IMPORTANCE, importance.round(6).reset_index(names="claim"))
                write_json(out / stored.ATTACKS, attacks)

    def _complete(self, plan: Plan, settings: Sequence[Setting]) -> list[tuple[list[Setting], list[Unit]]]:
        """Do the settings' work. Returns those that share their units, with the units that finished."""
        workspace = self.run.workspace
        batches = [(batch, plan.units(batch[0])) for batch in batched(settings)]
        units = [unit for _, own in batches for unit in own]
        # Each network is trained and recorded first, so that its analyses do not all wait on one lock.
        for step in ("record", "measure"):
            distinct = {workspace.folder(unit, step): unit for unit in units}
            failures = compute(workspace, list(distinct.values()), self.run.runner, step)
            for unit, reason in failures:
                console.print(f"Warning: {unit} is left out of its trials: {reason}")
            lost = {workspace.folder(unit, step) for unit, _ in failures}
            units = [unit for unit in units if workspace.folder(unit, step) not in lost]
        finished = set(map(id, units))
        return [(batch, [unit for unit in own if id(unit) in finished]) for batch, own in batches]

    def _judge(
        self, plan: Plan, settings: Sequence[Setting], batches: Sequence[tuple[list[Setting], list[Unit]]]
    ) -> list[list[Row]]:
        judged = self.run.pool.map(
            partial(judge_batch, self.run.workspace, plan), *zip(*batches, strict=True)
        )
        rows = {
            id(setting): own
            for (batch, _), outcome in zip(batches, judged, strict=True)
            for setting, own in zip(batch, outcome, strict=True)
        }
        return [rows[id(setting)] for setting in settings]

    def _importance(self, settings: Sequence[Setting], trials: pd.DataFrame) -> pd.DataFrame:
        estimable = trials.dropna(subset="effect")
        effects = [
            [(settings[row.trial], row.effect) for row in estimable[estimable["claim"] == claim].itertuples()]
            for claim in self.plan.claims
        ]
        found = list(self.run.pool.map(partial(importances, self.plan.factors), effects))
        varying = [name for name, levels in self.plan.factors.items() if len(levels) > 1]
        return pd.DataFrame(found, index=list(self.plan.claims), columns=varying, dtype=float)

    def _attack(self, claim: str, settings: Sequence[Setting], trials: pd.DataFrame) -> Row:
        console.print(f"Searching for a setting that overturns {claim}.")
        rows = trials[trials["claim"] == claim].drop(columns=["trial", *self.plan.factors]).to_dict("records")

        def evaluate(plan: Plan, chosen: Sequence[Setting]) -> list[list[Row]]:
            return self._judge(plan, chosen, self._complete(plan, chosen))

        limits = self.run.params.outline.sweep.adversary
        return attack(self.plan, claim, list(zip(settings, rows, strict=True)), limits, evaluate)

    def _description(self, settings: Sequence[Setting], units: Sequence[Unit]) -> dict[str, Any]:
        plan, workspace = self.plan, self.run.workspace
        description = {
            "studies": {name: study.seeds for name, study in plan.studies.items()},
            "factors": plan.factors,
            "settings": settings,
            "claims": {name: claim.model_dump(mode="json") for name, claim in plan.claims.items()},
            "level": plan.level,
        }
        digests = [read_seal(workspace.folder(unit, "measure"))["digest"] for unit in units]
        inputs = fingerprint([description, digests, judging_code("robustness")])
        return {**description, "inputs": inputs, "infoatoms": __version__}


def _trials_table(settings: Sequence[Setting], rows: Sequence[Sequence[Row]]) -> pd.DataFrame:
    table = pd.DataFrame(
        {"trial": number, **{name: str(level) for name, level in setting.items()}, **row}
        for number, (setting, own) in enumerate(zip(settings, rows, strict=True))
        for row in own
    )
    return table.astype(dict.fromkeys(["effect", "low", "high"], float))
