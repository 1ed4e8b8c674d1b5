"""Which torch policies the kernels can run, and the copying of numbers between the two."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor, MlpExtractor
from torch import nn

from infoatoms.agents.kernels import maths
from infoatoms.agents.kernels.acting import Actor, build_actor
from infoatoms.agents.kernels.network import build_network, split
from infoatoms.agents.policies import ScaledObservations

COMPILED_ACTIVATIONS = {
    nn.ReLU: maths.RELU,
    nn.Tanh: maths.TANH,
    nn.LeakyReLU: maths.LEAKY_RELU,
    nn.ELU: maths.ELU,
    nn.Sigmoid: maths.SIGMOID,
}


class UnsupportedError(Exception):
    """The kernels would not compute what Stable-Baselines3 does. The message completes "... because"."""


class Architecture(NamedTuple):
    actor_sizes: tuple[int, ...]
    critic_sizes: tuple[int, ...]
    activation: int


class Mlp(NamedTuple):
    """An `MlpPolicy` as the kernels see it."""

    architecture: Architecture
    parameters: list[torch.Tensor]  # Weights and biases in turn: the actor's, then the critic's.
    input_scale: np.ndarray


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise UnsupportedError(otherwise)


def read_mlp(policy: Any) -> Mlp:
    """Read a policy as it is now, since a user may have changed it since it was built."""
    require(type(policy) is ActorCriticPolicy, f"the policy is a {type(policy).__name__}, not an MlpPolicy")
    observations, actions = policy.observation_space, policy.action_space
    require(isinstance(actions, spaces.Discrete), "the actions are not Discrete")
    require(
        isinstance(observations, spaces.Box) and len(observations.shape) == 1, "observations are not vectors"
    )
    extractor, body = policy.features_extractor, policy.mlp_extractor
    is_plain = type(extractor) in (FlattenExtractor, ScaledObservations) and type(body) is MlpExtractor
    require(is_plain, "the policy has a custom features extractor or network")
    actor, critic = [*body.policy_net, policy.action_net], [*body.value_net, policy.value_net]
    linears, activations = actor[::2] + critic[::2], actor[1::2] + critic[1::2]
    is_perceptron = len(actor) % 2 and len(critic) % 2 and all(type(each) is nn.Linear for each in linears)
    require(is_perceptron, "the policy's layers are not linear layers and activations in turn")
    modules = (policy, extractor, body, body.policy_net, body.value_net, *actor, *critic)
    require(not any(map(_has_hooks, modules)), "the policy has hooks")
    parameters = [tensor for linear in linears for tensor in (linear.weight, linear.bias)]
    is_float32 = all(each is not None and each.is_cpu and each.dtype is torch.float32 for each in parameters)
    require(is_float32, "the policy's weights and biases are not all float32 on the CPU (pass device='cpu')")
    sizes = [(net[0].in_features, *(linear.out_features for linear in net[::2])) for net in (actor, critic)]
    ends = [(net[0], net[-1]) for net in sizes]
    require(ends == [(observations.shape[0], actions.n), (observations.shape[0], 1)], "layers were resized")
    is_scaled = type(extractor) is ScaledObservations
    scale = extractor.scale.numpy() if is_scaled else np.ones(observations.shape, np.float32)
    return Mlp(Architecture(sizes[0], sizes[1], _activation_code(activations)), parameters, scale)


def _has_hooks(module: nn.Module) -> bool:
    return bool(module._forward_hooks or module._forward_pre_hooks or module._backward_hooks)


def _activation_code(modules: list[Any]) -> int:
    kinds = set(map(type, modules)) or {nn.ReLU}
    kind = kinds.pop()
    require(not kinds, "the policy mixes activation functions")
    require(kind in COMPILED_ACTIVATIONS, f"{kind.__name__} is not ReLU, Tanh, LeakyReLU, ELU or Sigmoid")
    if kind is nn.LeakyReLU:
        require(all(each.negative_slope == maths.LEAK for each in modules), "LeakyReLU has a custom slope")
    if kind is nn.ELU:
        require(all(each.alpha == 1 for each in modules), "ELU has a custom alpha")
    return COMPILED_ACTIVATIONS[kind]


class FlatCopy:
    """One number for each parameter, in the kernels' layout. The torch tensors remain the originals."""

    def __init__(self, architecture: Architecture) -> None:
        self.network = build_network(*architecture)
        self.flat = self.network.parameters
        self._views = split(self.network, self.flat)

    def read(self, tensors: Iterable[torch.Tensor]) -> None:
        for view, tensor in zip(self._views, tensors, strict=True):
            view[...] = tensor.numpy(force=True)

    def write(self, tensors: Iterable[torch.Tensor]) -> None:
        for view, tensor in zip(self._views, tensors, strict=True):
            tensor.numpy(force=True)[...] = view


def compiled_actor(policy: Any) -> Actor:
    """A snapshot of the policy's actor."""
    mlp = read_mlp(policy)
    weights = FlatCopy(mlp.architecture)
    weights.read(mlp.parameters)
    return build_actor(weights.network, mlp.input_scale)
