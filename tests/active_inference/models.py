"""Small models for the tests."""

import numpy as np
import pytest

from infoatoms.active_inference import Model, Settings

GO_TO = np.stack([np.eye(2)[:, [place] * 2] for place in range(2)], axis=-1)
SCHEMES = pytest.mark.parametrize(
    "scheme", [{"policies": [[[0], [1]]]}, {"depth": 1}], ids=["spanning", "moving"]
)


def two_places(**options):
    return Model(likelihood=[np.eye(2)], transitions=[GO_TO], initial_states=[[1, 1]], **options)


def random_model(seed=0, levels=(3, 2), outcomes=(3, 2), epochs=3, policies=3, counts=True, **options):
    rng = np.random.default_rng(seed)

    def columns(*shape):
        weights = rng.gamma(0.7, size=shape) + 0.01
        return weights / weights.sum(axis=0)

    world = {
        "likelihood": [columns(n, *levels) for n in outcomes],
        "transitions": [columns(n, n, 2) for n in levels],
        "initial_states": [columns(n) for n in levels],
    }
    if counts:
        names = ("likelihood_counts", "transition_counts", "initial_counts")
        for name, arrays in zip(names, world.values(), strict=True):
            options.setdefault(name, [20 * array + rng.uniform(1, 2, array.shape) for array in arrays])
    return Model(
        **world,
        preferences=[rng.normal(size=(n, epochs)) for n in outcomes],
        policies=rng.integers(2, size=(epochs - 1, policies, len(levels))),
        policy_prior=rng.uniform(0.5, 2, policies),
        **options,
    )


LOOSE = Settings(action_precision=1, forgetting_rate=0.1)
SPANNING = random_model(epochs=4, policies=5, settings=LOOSE, policy_counts=np.ones(5))
MOVING = SPANNING.replace(
    depth=2, epochs=5, preferences=[[1, 0, 0], [0, 1]], policy_prior=None, policy_counts=np.ones(16)
)
