import itertools
import math
from types import SimpleNamespace

import numpy as np
import pytest

from infoatoms.active_inference import Agent, Model, simulate
from infoatoms.errors import InputError
from tests.active_inference.worlds import random_task

TASK = random_task(dependencies=[[1, 0], [0]])
MODEL = Model.from_pymdp(**TASK)
GO_TO = np.stack([np.eye(4)[:, [place] * 4] for place in range(4)], axis=-1)
FOUR_PLACES = {"likelihood": [np.eye(4)], "transitions": [GO_TO], "initial_states": [[1, 0, 0, 0]]}


def objects(arrays):
    packed = np.empty(len(arrays), object)
    packed[:] = arrays
    return packed


def assert_same(model, other):
    for name in ("likelihood", "transitions", "preferences", "initial_states", "policies"):
        for ours, theirs in zip(getattr(model, name), getattr(other, name), strict=True):
            np.testing.assert_array_equal(ours, theirs)


def test_axes_follow_the_dependencies_and_policies_are_in_pymdps_order():
    np.testing.assert_array_equal(MODEL.likelihood[0], TASK["A"][0].transpose(0, 2, 1))
    assert MODEL.likelihood[1].shape == (4, 3, 1)
    assert MODEL.policies.swapaxes(0, 1).reshape(16, 4).tolist() == [
        *map(list, itertools.product([0, 1], repeat=4))
    ]
    assert (MODEL.settings.action_precision, MODEL.settings.choice) == (math.inf, "policy")


@pytest.mark.parametrize(
    "form",
    [objects, lambda arrays: [a[None] for a in arrays], lambda arrays: [np.stack([a, a]) for a in arrays]],
)
def test_object_arrays_and_batches_of_one_agent_give_the_same_model(form):
    policies = list(MODEL.policies.swapaxes(0, 1))
    assert_same(Model.from_pymdp(**TASK | {key: form(TASK[key]) for key in "ABCD"}, policies=policies), MODEL)


def test_labelled_arrays_bring_their_names_and_dependencies_and_one_control_can_move_two_factors():
    factors = {"place": ["a", "b", "c"], "key": ["no", "yes"]}
    A = [
        SimpleNamespace(data=TASK["A"][0], event={"sight": "xyz"}, batch={"key": 0, "place": 0}),
        SimpleNamespace(data=TASK["A"][1], event={"sound": "pqrs"}, batch={"place": 0}),
    ]
    B = [
        SimpleNamespace(data=data, event={name: levels}, batch={name: 0, "move": 0})
        for data, (name, levels) in zip(TASK["B"], factors.items(), strict=True)
    ]
    model = Model.from_pymdp(
        A, B, B_action_dependencies=[[0], [0]], num_controls=[2], H=None, use_utility=True
    )
    assert (model.factors["key"], model.policies.tolist()) == (("no", "yes"), [[[0, 0], [1, 1]]])
    np.testing.assert_array_equal(model.likelihood[0], MODEL.likelihood[0])


def test_preferences_by_step_are_read_in_either_releases_order():
    by_step = [np.arange(2.0 * n).reshape(2, n) for n in (3, 4)]
    new, old = (Model.from_pymdp(**TASK | {"C": C}) for C in (by_step, [c.T for c in by_step]))
    assert_same(new, old)
    np.testing.assert_array_equal(new.preferences[0], by_step[0].T)


def test_four_one_step_policies_are_four_choices_in_pymdps_order_and_refused_in_spms():
    policies = [np.array([[action]]) for action in range(4)]
    model = Model.from_pymdp(A=np.eye(4), B=GO_TO, C=np.array([0, 0, 5, 0]), policies=policies)
    assert Agent(model).step([0]).tolist() == simulate(model).actions.ravel().tolist() == [2]
    with pytest.raises(InputError, match=r"pymdp's \(policy, step, factor\).*epochs=5"):
        Model(**FOUR_PLACES, policies=policies)
    with pytest.warns(UserWarning, match="Model.from_pymdp"):
        Model(**FOUR_PLACES, policies=policies[:3])
    assert Model(**FOUR_PLACES, policies=policies, epochs=5).replace(factors=["place"]).n_epochs == 5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"A": [TASK["A"][0], np.zeros((4, 3))]}, r"A\[1\] is all zeros"),
        ({"A": [TASK["A"][0], TASK["A"][1].T]}, r"A\[1\] has length 4 on axis 1 \(factor 0 level\)"),
        (
            {"B": [TASK["B"][0].swapaxes(0, 1), TASK["B"][1]]},
            r"B\[0\] sums to .* \(current level 0, action 0\)",
        ),
        ({"A_dependencies": None, "A": TASK["A"][::-1]}, "with A_dependencies"),
        ({"A_dependencies": [[1, 1], [0]]}, "different whole numbers from 0 to 1"),
        ({"A_dependencies": [[0]]}, "expected 2 lists"),
        ({"B_dependencies": [[0], [0, 1]]}, r"B_dependencies\[1\] is \[0, 1\].*Merge"),
        ({"D": [np.eye(3), [1, 1]]}, r"D\[0\] has shape \(3, 3\).*one at a time"),
        (
            {"C": [np.tri(3), np.zeros(4)], "policy_len": 3},
            r"could be \(step, outcome\) or \(outcome, step\)",
        ),
        ({"C": [np.zeros(4), np.zeros(3)]}, r"C\[0\] has length 4"),
        ({"E": np.ones(3)}, r"E has length 3 on axis 0 \(policy\); expected 16"),
        ({"policies": np.zeros((2, 16, 2))}, r"axis 1 \(step\); expected 2"),
        ({"policy_len": 0}, "policy_len is 0"),
        ({"num_controls": [3, 2]}, "num_controls is"),
        ({"gamma": 0}, "gamma is 0"),
        ({"use_inductive": True}, "does not take use_inductive=True"),
        ({"learn_A": True}, "pA, pB and pD"),
    ],
)
def test_an_ambiguous_or_impossible_argument_is_named(change, message):
    with pytest.raises(InputError, match=message):
        Model.from_pymdp(**TASK | change)


def test_an_all_zero_modality_is_named_in_any_model():
    with pytest.raises(InputError, match=r"likelihood\[0\], for 'sight', is all zeros"):
        Model(**FOUR_PLACES | {"likelihood": [np.zeros((2, 4))]}, policies=[[[0]]], modalities=["sight"])


def test_pymdps_defaults_may_be_spelled_out_and_a_departure_is_explained():
    spelled = {
        "inference_horizon": 1,
        "lr_pA": 1.0,
        "learn_E": False,
        "modalities_to_learn": "all",
        "I": None,
    }
    assert Model.from_pymdp(**random_task(), **spelled).settings == Model.from_pymdp(**random_task()).settings
    with pytest.raises(InputError, match="Leave out C"):
        Model.from_pymdp(**random_task(), use_utility=False)
