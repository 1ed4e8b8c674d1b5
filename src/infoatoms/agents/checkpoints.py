"""A policy on disk: its state dict as safetensors, and beside it the JSON that rebuilds the network."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.torch_layers import FlattenExtractor

from infoatoms import __version__
from infoatoms.agents.policies import ScaledObservations, policy_options
from infoatoms.errors import InputError
from infoatoms.files import atomic_path, read_versioned_json, write_json
from infoatoms.networks.activations import ACTIVATIONS

FORMAT_VERSION = 1


def save_policy(
    path: str | os.PathLike[str], policy: ActorCriticPolicy, details: Mapping[str, Any] | None = None
) -> list[Path]:
    """Save an `MlpPolicy` as its weights and a description of its network, with no pickle.

    Parameters
    ----------
    path
        The files' common stem. They are `<path>.safetensors`, a Stable-Baselines3 state dict, and
        `<path>.json`, which rebuilds the network.
    policy
        A model's `policy`. The optimiser's state is not saved.
    details
        Anything to keep in the JSON file, such as the training step.

    Returns
    -------
    list of pathlib.Path
        The two files.

    Raises
    ------
    InputError
        If the description could not rebuild the policy, as with a custom features extractor.

    Examples
    --------
    >>> import tempfile
    >>> from stable_baselines3 import PPO
    >>> policy = PPO("MlpPolicy", "CartPole-v1", device="cpu").policy
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     [path.name for path in save_policy(f"{folder}/agent", policy)]
    ['agent.safetensors', 'agent.json']
    """
    activation = {kind: name for name, kind in ACTIVATIONS.items()}.get(policy.activation_fn)
    extractor = policy.features_extractor
    is_plain = type(policy) is ActorCriticPolicy and type(extractor) in (FlattenExtractor, ScaledObservations)
    has_raw_pixels = is_image_space(policy.observation_space) and not policy.normalize_images
    if not is_plain or activation is None or policy.use_sde or has_raw_pixels:
        raise InputError(
            f"A checkpoint holds a plain MlpPolicy with one of the activations {', '.join(ACTIVATIONS)}. "
            "Save any other policy with the model's own `save`."
        )
    description = {
        "format_version": FORMAT_VERSION,
        "infoatoms": __version__,
        "details": dict(details or {}),
        "network": {
            "widths": policy.net_arch,
            "activation": activation,
            "scale": extractor.scale.tolist() if isinstance(extractor, ScaledObservations) else None,
        },
        "observation_space": _describe_space(policy.observation_space),
        "action_space": _describe_space(policy.action_space),
    }
    weights_path, description_path = _paths(path)
    with atomic_path(weights_path) as scratch:
        scratch.write_bytes(
            save({name: each.cpu().contiguous() for name, each in policy.state_dict().items()})
        )
    write_json(description_path, description)
    return [weights_path, description_path]


def load_policy(path: str | os.PathLike[str]) -> ActorCriticPolicy:
    """Load a policy that `save_policy` or an agent study saved.

    Parameters
    ----------
    path
        Either of the checkpoint's two files, or their common stem.

    Returns
    -------
    stable_baselines3.common.policies.ActorCriticPolicy
        On the CPU, ready to `predict`.

    Raises
    ------
    InputError
        If a file is missing or damaged, or the two do not belong together.

    Examples
    --------
    >>> import tempfile
    >>> from stable_baselines3 import PPO
    >>> policy = PPO("MlpPolicy", "CartPole-v1", policy_kwargs={"net_arch": [8]}, device="cpu").policy
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     files = save_policy(f"{folder}/agent", policy)
    ...     load_policy(f"{folder}/agent").net_arch
    [8]
    """
    weights_path, description_path = _paths(path)
    for each in (weights_path, description_path):
        if not each.is_file():
            raise InputError(f"There is no {each}. A checkpoint is a .safetensors and a .json side by side.")
    description = read_versioned_json(description_path, FORMAT_VERSION)
    try:
        observations, actions = (
            _build_space(**description[key]) for key in ("observation_space", "action_space")
        )
        with torch.random.fork_rng(devices=[]):
            options = policy_options(**description["network"])
            policy = ActorCriticPolicy(observations, actions, lambda _: 0.0, ortho_init=False, **options)
        policy.load_state_dict(load_file(weights_path))
    except (KeyError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
        raise InputError(
            f"{weights_path} is damaged, or is not what {description_path.name} describes ({error!r:.300}). "
            "Restore the pair, or train again."
        ) from error
    return policy


def _paths(path: str | os.PathLike[str]) -> tuple[Path, Path]:
    stem = os.fspath(path).removesuffix(".json").removesuffix(".safetensors")
    return Path(f"{stem}.safetensors"), Path(f"{stem}.json")


def _describe_space(space: Any) -> dict[str, Any]:
    kind = type(space).__name__
    if isinstance(space, spaces.Box):
        # As text, since JSON has no infinity.
        low, high = space.low.astype(str).tolist(), space.high.astype(str).tolist()
        return {"kind": kind, "low": low, "high": high, "dtype": str(space.dtype)}
    fields = {"Discrete": ["n", "start"], "MultiDiscrete": ["nvec", "start"], "MultiBinary": ["n"]}[kind]
    return {"kind": kind, **{name: np.asarray(getattr(space, name)).tolist() for name in fields}}


def _build_space(kind: str, **fields: Any) -> spaces.Space:
    if kind == "Box":
        fields |= {bound: np.array(fields[bound]).astype(fields["dtype"]) for bound in ("low", "high")}
    known = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)
    return {each.__name__: each for each in known}[kind](**fields)
