"""The multilayer-perceptron policies that studies train, described by plain settings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from torch import nn

from infoatoms.errors import InputError
from infoatoms.networks.activations import ACTIVATIONS


class ScaledObservations(FlattenExtractor):
    """A features extractor that multiplies each column of an observation by a fixed factor.

    It is part of the policy, so it travels with a checkpoint, and recorded observations stay raw. Pass it
    in `policy_kwargs` as `features_extractor_class`, with `features_extractor_kwargs={"scale": ...}`.

    Parameters
    ----------
    observation_space
        The environment's. Stable-Baselines3 supplies it.
    scale
        One factor for each number of an observation.

    Examples
    --------
    >>> extractor = ScaledObservations(spaces.Box(0, 100, (2,)), scale=[1, 0.25])
    >>> extractor(torch.tensor([[8.0, 8.0]])).tolist()
    [[8.0, 2.0]]
    """

    scale: torch.Tensor

    def __init__(self, observation_space: spaces.Space, scale: Sequence[float]) -> None:
        super().__init__(observation_space)
        if len(scale) != self.features_dim:
            raise InputError(
                f"The observation has {self.features_dim} numbers, but {len(scale)} scaling factors. "
                "Give one for each."
            )
        self.register_buffer("scale", torch.tensor(scale, dtype=torch.float32), persistent=False)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        """Flatten and scale.

        Parameters
        ----------
        observations
            A batch, with samples along the first axis.

        Returns
        -------
        torch.Tensor
            Shape (samples, columns).
        """
        return super().forward(observations) * self.scale


def policy_options(
    widths: Sequence[int] | dict[str, list[int]], activation: str, scale: Sequence[float] | None = None
) -> dict[str, Any]:
    """Stable-Baselines3's `policy_kwargs` for an actor and a critic with these hidden layers."""
    options: dict[str, Any] = {"net_arch": widths, "activation_fn": ACTIVATIONS[activation]}
    if scale is not None:
        options |= {
            "features_extractor_class": ScaledObservations,
            "features_extractor_kwargs": {"scale": scale},
        }
    return options


@torch.no_grad()
def hidden_layers(policy: ActorCriticPolicy, observations: Any) -> dict[str, Any]:
    """The actor's `layer1`, `layer2`... after their activation function, a row for each observation."""
    values = policy.pi_features_extractor(torch.as_tensor(observations, dtype=torch.float32))
    layers: dict[str, Any] = {}
    for module in policy.mlp_extractor.policy_net:
        values = module(values)
        if not isinstance(module, nn.Linear):
            layers[f"layer{len(layers) + 1}"] = values.numpy()
    return layers
