"""A compiled update of a Stable-Baselines3 model: its weights, its optimiser's state and its statistics."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.utils import explained_variance

from infoatoms.agents.kernels import update
from infoatoms.agents.kernels.network import build_workspace
from infoatoms.agents.kernels.update import Adam, Loss
from infoatoms.agents.mlp import Architecture, FlatCopy, Mlp, require
from infoatoms.compiled.memory import aligned_zeros, padded
from infoatoms.errors import InfoatomsError

_ADAM_EXTRAS = ("weight_decay", "amsgrad", "maximize", "capturable", "differentiable")


class DivergenceError(InfoatomsError):
    """Training has reached NaN or infinity."""

    def __init__(self, steps: int) -> None:
        super().__init__(steps)

    def __str__(self) -> str:
        return (
            f"Training diverged to NaN or infinity by step {self.args[0]:,}. Lower the learning rate, "
            "scale the observations, or check that the environment's observations and rewards are finite."
        )


def check_optimizer(optimizer: Any, parameters: list[torch.Tensor]) -> None:
    require(type(optimizer) is torch.optim.Adam, f"the optimiser is {type(optimizer).__name__}, not Adam")
    require(len(optimizer.param_groups) == 1, "the optimiser has several parameter groups")
    group = optimizer.param_groups[0]
    for option in _ADAM_EXTRAS:
        require(not group[option], f"Adam has the option {option}")
    trains_all = sorted(map(id, group["params"])) == sorted(map(id, parameters))
    are_free = all(each.requires_grad and not each._backward_hooks for each in parameters)
    require(trains_all and are_free, "some parameters are frozen, tied or hooked")
    steps = {float(optimizer.state[each].get("step", 0)) for each in parameters}
    require(len(steps) == 1, "some parameters have had fewer optimiser steps than others")


class Updater:
    """The memory that the kernels work in, kept from one rollout to the next."""

    def __init__(self, architecture: Architecture, batch_size: int) -> None:
        self.architecture, self.batch_size = architecture, batch_size
        self.weights, self.mean, self.mean_square = (FlatCopy(architecture) for _ in range(3))
        self.work = build_workspace(self.weights.network, batch_size)
        self.minibatch = aligned_zeros(update.SHARE + 1, padded(batch_size))
        self._inputs = aligned_zeros(0, padded(architecture.actor_sizes[0]))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts afresh: copied views would no longer share their arrays' memory."""
        return Updater, (self.architecture, self.batch_size)

    def values(self, observations: np.ndarray, scale: np.ndarray) -> np.ndarray:
        """The value of each (step, env) observation, under the weights last read."""
        inputs = self._inputs_for(observations, scale)
        values = np.empty(len(inputs), np.float32)
        update.estimate_values(self.weights.network, inputs, np.arange(len(inputs)), self.work, values)
        return values.reshape(observations.shape[:2])

    def update(self, model: Any, mlp: Mlp) -> dict[str, float]:
        """Train on the model's buffer, and return what `PPO.train` logs. If it diverges, nothing changes."""
        optimizer, parameters = model.policy.optimizer, mlp.parameters
        states = [_adam_state(optimizer, parameter) for parameter in parameters]
        copies = {
            self.weights: parameters,
            self.mean: [state["exp_avg"] for state in states],
            self.mean_square: [state["exp_avg_sq"] for state in states],
        }
        for copy, tensors in copies.items():
            copy.read(tensors)
        loss, group = _loss_options(model, self.batch_size), optimizer.param_groups[0]
        rates = map(float, (group["lr"], *group["betas"], group["eps"]))
        adam = Adam(*rates, int(states[0]["step"]), self.mean.flat, self.mean_square.flat)  # type: ignore[call-arg, arg-type]
        epochs, steps_taken = self._run_epochs(model, mlp, loss, adam)
        if not all(np.isfinite(copy.flat).all() for copy in copies):
            model._updater = None  # Its padding is no longer zero.
            raise DivergenceError(model.num_timesteps)
        for copy, tensors in copies.items():
            copy.write(tensors)
        for state in states:
            state["step"].fill_(steps_taken)
        model._n_updates += len(epochs)
        return _logged(epochs, loss, model.rollout_buffer)

    def _inputs_for(self, observations: np.ndarray, scale: np.ndarray) -> np.ndarray:
        """The networks' input, a padded row for each observation. The next call overwrites it."""
        rows = np.ascontiguousarray(observations, np.float32).reshape(-1, len(scale))
        if len(self._inputs) < len(rows):
            self._inputs = aligned_zeros(len(rows), self._inputs.shape[1])
        update.scale_rows(rows, scale, self._inputs)
        return self._inputs[: len(rows)]

    def _run_epochs(self, model: Any, mlp: Mlp, loss: Loss, adam: Adam) -> tuple[list[np.ndarray], int]:
        buffer = model.rollout_buffer
        assert buffer.full, "The rollout buffer is not full."
        inputs = self._inputs_for(_samples(buffer, "observations"), mlp.input_scale)
        names = "actions", "log_probs", "advantages", "returns", "values"
        targets = np.stack([_samples(buffer, name).ravel() for name in names], dtype=np.float32)
        epochs = []
        for _ in range(model.n_epochs):
            order = np.random.permutation(len(inputs))  # noqa: NPY002  (as RolloutBuffer.get draws it)
            stats = np.zeros((-(-len(order) // self.batch_size), update.VALUE_LOSS + 1))
            steps = update.run_epoch(
                self.weights.network, inputs, targets, order, loss, adam, self.work, self.minibatch, stats
            )
            adam = adam._replace(steps_taken=adam.steps_taken + steps)
            epochs.append(stats[: steps + 1])
            if steps < len(stats):
                if model.verbose:
                    print(f"Update stopped in epoch {len(epochs)}: the KL divergence passed 1.5 * target_kl.")
                break
        return epochs, adam.steps_taken


def _adam_state(optimizer: Any, parameter: torch.Tensor) -> dict[str, torch.Tensor]:
    state = optimizer.state[parameter]
    if not state:
        zeros = {name: torch.zeros_like(parameter) for name in ("exp_avg", "exp_avg_sq")}
        state.update(step=torch.tensor(0.0), **zeros)
    return state


def _samples(buffer: RolloutBuffer, name: str) -> np.ndarray:
    """One of the buffer's arrays, in the order that its minibatch indices refer to."""
    array = getattr(buffer, name)
    return array if buffer.generator_ready else buffer.swap_and_flatten(array)


def _loss_options(model: Any, batch_size: int) -> Loss:
    progress = model._current_progress_remaining
    return Loss(
        clip_range=float(model.clip_range(progress)),
        clip_range_vf=np.inf if model.clip_range_vf is None else float(model.clip_range_vf(progress)),
        ent_coef=float(model.ent_coef),
        vf_coef=float(model.vf_coef),
        kl_limit=np.inf if model.target_kl is None else 1.5 * model.target_kl,
        max_grad_norm=float(model.max_grad_norm),
        normalize_advantage=bool(model.normalize_advantage),
        batch_size=batch_size,
    )


def _logged(epochs: list[np.ndarray], loss: Loss, buffer: RolloutBuffer) -> dict[str, float]:
    means, last = np.concatenate(epochs).mean(axis=0), epochs[-1][-1]
    penalties = loss.ent_coef * last[update.ENTROPY_LOSS] + loss.vf_coef * last[update.VALUE_LOSS]
    return {
        "entropy_loss": means[update.ENTROPY_LOSS],
        "policy_gradient_loss": means[update.POLICY_LOSS],
        "value_loss": means[update.VALUE_LOSS],
        "approx_kl": epochs[-1][:, update.APPROX_KL].mean(),
        "clip_fraction": means[update.CLIP_FRACTION],
        "loss": last[update.POLICY_LOSS] + penalties,
        "explained_variance": explained_variance(buffer.values.ravel(), buffer.returns.ravel()),
        "clip_range": loss.clip_range,
        **({"clip_range_vf": loss.clip_range_vf} if np.isfinite(loss.clip_range_vf) else {}),
    }
