"""Keeps the profiles taken during a user's training, and writes them to MLflow."""

from __future__ import annotations

import inspect
import warnings
import weakref
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from infoatoms.information import TooFewSamplesError, analyze
from infoatoms.networks import Profile
from infoatoms.optional import is_installed

if TYPE_CHECKING:
    from infoatoms.tracking.outbox import Outbox

ALWAYS_LOGGED = ("measure", "order", "bins", "method", "edges", "surrogates", "n_surrogates", "seed")
SUFFIXES = {"value": "", "chance": "_chance", "plugin": "_plugin", "p_value": "_p_value"}


class ProfileLog:
    """Writes to the user's active MLflow run or, without one, to its own, which `infoatoms ui` shows."""

    def __init__(
        self, experiment: str | None, run_name: str | None, root: str | Path, settings: Mapping[str, Any]
    ) -> None:
        super().__init__()
        self._frames: list[pd.DataFrame] = []
        self._outbox: Outbox | None = None
        if experiment is None:
            return
        if not is_installed("mlflow"):
            warnings.warn(
                "MLflow is not installed, so the monitor keeps its profiles in `history` only. "
                "Run `pip install mlflow` to log them, or pass `experiment=None`.",
                stacklevel=3,
            )
            return
        from infoatoms.tracking import outbox

        self._outbox = outbox.Outbox(experiment, run_name, Path(root).resolve(), _parameters(settings))
        weakref.finalize(self, self._outbox.close_if_open)

    @property
    def run_id(self) -> str | None:
        """The MLflow run of the latest profile, or None if nothing has been logged."""
        return self._outbox.latest.run_id if self._outbox else None

    @property
    def history(self) -> pd.DataFrame:
        """Every profile so far: a row per step, layer and quantity."""
        if not self._frames:
            return pd.DataFrame(columns=["step", "layer", "quantity", *SUFFIXES])
        return pd.concat(self._frames, ignore_index=True)

    def _add(self, step: int, measure: Callable[[], Profile], metrics: Mapping[str, float]) -> Profile | None:
        """Take a profile and log it. A sample that cannot support one costs a warning, not the training."""
        values, profile = {name: float(value) for name, value in metrics.items()}, None
        try:
            profile = measure()
        except TooFewSamplesError as error:
            warnings.warn(f"No profile at step {step}. {error}", stacklevel=3)
        else:
            frame = profile.to_frame()
            frame.insert(0, "step", step)
            self._frames.append(frame)
            for row in frame.to_dict("records"):
                for column, suffix in SUFFIXES.items():
                    values[f"{row['quantity']}{suffix}/{row['layer']}"] = row[column]
        if self._outbox:
            self._outbox.send(values, int(step))
        return profile

    def close(self, status: str = "FINISHED") -> None:
        """Send what is left to MLflow, and end the monitor's own run. A run of yours stays open.

        Parameters
        ----------
        status
            That of the ended run: "FINISHED", "FAILED" or "KILLED".
        """
        if self._outbox:
            self._outbox.close(status)


def _parameters(settings: Mapping[str, Any]) -> dict[str, str]:
    """The analysis as `analysis.measure`, `analysis.bins`..., with the defaults of what was not given."""
    defaults = {name: each.default for name, each in inspect.signature(analyze).parameters.items()}
    chosen = {name: defaults[name] for name in ALWAYS_LOGGED} | dict(settings)
    return {f"analysis.{name}": _as_text(value) for name, value in chosen.items()}


def _as_text(value: Any) -> str:
    """Data, such as a target for each row, is named by its type."""
    is_short = isinstance(value, str | int | float | list | tuple | dict | None) and len(str(value)) <= 250
    return str(value) if is_short else type(value).__name__
