"""Reading pymdp's arrays, in the forms of release 1.0 and of those before it. pymdp itself is not needed."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from infoatoms.errors import InputError

from .checks import Axis, as_array, as_arrays, check_count, check_indices, check_shape, checked_numbers
from .policies import MAX_DEPTH, all_policies
from .settings import Settings

_ROUNDING = 1e-3  # by which a distribution may miss a sum of 1
_ALWAYS: dict[str, list[Any]] = {
    "use_utility": [True],
    "use_states_info_gain": [True],
    "use_inductive": [False],
    "categorical_obs": [False],
    "inference_algo": ["fpi", "VANILLA"],
    "num_iter": [16],
    "batch_size": [1],
    "inference_horizon": [None, 1],
    "learning_mode": ["online"],
    "use_BMA": [True],
    **{name: [1] for name in ("lr_pA", "lr_pB", "lr_pD")},
    **{name: ["all"] for name in ("modalities_to_learn", "factors_to_learn")},
    **{name: [None] for name in ("I", "preprocess_fn", "inference_params", "A_factor_list", "B_factor_list")},
    **{name: [False] for name in ("learn_C", "learn_E", "policy_sep_prior", "sophisticated")},
    "save_belief_hist": [False, True],  # which changes no result
}
_REMEDIES = {
    "A_factor_list": "It is now called A_dependencies.",
    "B_factor_list": "It is now called B_dependencies.",
    "control_fac_idx": "Every factor with several actions is controlled; pass policies to hold one still.",
    **dict.fromkeys(["learn_A", "learn_B", "learn_D"], "Whichever of pA, pB and pD you pass is learned."),
    **dict.fromkeys(["lr_pA", "lr_pB"], "Set learning_rate in the model's settings."),
    "use_utility": "Leave out C instead.",
    "use_states_info_gain": "Policies are always valued for what they would reveal about the states.",
    "learn_E": "Give the model policy_counts, which grow into habits.",
    "inference_algo": "States are inferred as by pymdp's default, fixed-point iteration.",
}

Dependencies = Sequence[Sequence[int]]


def listed(given: Any) -> Any:
    """One item for each factor or modality. pymdp has let a bare array stand for the only one."""
    is_bare = hasattr(given, "event") or getattr(given, "dtype", np.dtype(object)) != np.dtype(object)
    return [given] if is_bare else given


def _arrays(name: str, given: Any, unit: str, count: int | None = None) -> list[np.ndarray]:
    items = listed(given)
    if isinstance(items, list | tuple):
        items = [item.data if hasattr(item, "event") else item for item in items]
    return as_arrays(name, items, unit, count)


def _unbatched(name: str, array: np.ndarray, ndim: int) -> np.ndarray:
    """Drop a leading batch axis, along which nothing may vary."""
    if array.ndim != ndim + 1 or len(array) == 0:
        return array
    if len(array) > 1 and (array != array[0]).any():
        raise InputError(
            f"{name} has shape {array.shape}, one axis more than the {ndim} expected. If the first is a "
            "batch of agents, convert one at a time. If not, check the dependencies."
        )
    return array[0]


def _checked(name: str, array: np.ndarray, axes: Sequence[Axis]) -> np.ndarray:
    """An array of distributions along its first axis, unless it holds counts (pA, pB) or is a vector."""
    array = checked_numbers(name, _unbatched(name, array, len(axes)), axes)
    if not array.any():
        raise InputError(f"{name} is all zeros; expected probabilities along its {axes[0][0]} axis.")
    wrong = abs(array.sum(axis=0) - 1) > _ROUNDING
    if array.ndim > 1 and not name.startswith("p") and wrong.any():
        index = np.unravel_index(wrong.argmax(), wrong.shape)
        place = ", ".join(f"{meaning} {i}" for (meaning, _), i in zip(axes[1:], index, strict=True))
        raise InputError(
            f"{name} sums to {array.sum(axis=0)[index]:.4g} at ({place}); expected 1. Its axes must be "
            f"({', '.join(meaning for meaning, _ in axes)}), with a distribution along the first."
        )
    return array


def labels_of(distributions: Any) -> dict[str, list[str]] | None:
    """The names of the factors or modalities and of their levels, if these are pymdp's `Distribution`s."""
    if not all(hasattr(item, "event") for item in listed(distributions)):
        return None
    return {name: list(levels) for item in listed(distributions) for name, levels in item.event.items()}


def dependencies_of(name: str, given: Any, arrays: Any, factors: Any, n_factors: int) -> Dependencies | None:
    """The factors that each array depends on, as given or as its labels say. None if neither does."""
    if given is None and factors and labels_of(arrays):
        given = [[list(factors).index(axis) for axis in a.batch if axis in factors] for a in listed(arrays)]
    if given is None:
        return None
    try:
        lists = [[range(n_factors).index(f) for f in each] for each in given]
    except (TypeError, ValueError):
        lists = []
    if len(lists) != len(listed(arrays)) or any(len(set(each)) < len(each) for each in lists):
        raise InputError(
            f"{name} is {given!r}; expected {len(listed(arrays))} lists, each of different whole numbers "
            f"from 0 to {n_factors - 1}."
        )
    return lists


def check_independent(dependencies: Dependencies | None) -> None:
    for f, others in enumerate(dependencies or ()):
        if list(others) != [f]:
            raise InputError(
                f"B_dependencies[{f}] is {others}; a factor's transitions can depend only on itself, [{f}]. "
                "Merge the factors that move together into one, with a level for each combination."
            )


def read_transitions(name: str, given: Any, controls: Dependencies | None) -> list[np.ndarray]:
    """(next level, current level, action) arrays. A factor's several controls become one action axis."""
    arrays = []
    for f, array in enumerate(_arrays(name, given, "factor")):
        n_controls = len(controls[f]) if controls else min(array.ndim - 2, 1)
        array = _unbatched(f"{name}[{f}]", array, 2 + n_controls)
        n = len(array) if array.ndim else None
        axes: list[Axis] = [("next level", n), ("current level", n), *[("action", None)] * n_controls]
        arrays.append(_checked(f"{name}[{f}]", array, axes).reshape(len(array), len(array), -1))
    return arrays


def read_likelihood(
    name: str, given: Any, levels: Sequence[int], dependencies: Dependencies | None
) -> list[np.ndarray]:
    """Arrays with an axis for every factor, in order, of length 1 where they do not depend on it."""
    arrays = []
    for g, array in enumerate(_arrays(name, given, "modality", (dependencies and len(dependencies)) or None)):
        used = range(len(levels)) if dependencies is None else dependencies[g]
        axes: list[Axis] = [("outcome", None), *((f"factor {f} level", levels[f]) for f in used)]
        if dependencies is None and 1 < array.ndim < len(axes):
            raise InputError(
                f"{name}[{g}] has shape {array.shape}, too few axes for {len(levels)} factors. Say which "
                "factors each modality depends on, with A_dependencies."
            )
        ordered = _checked(f"{name}[{g}]", array, axes).transpose(0, *(1 + np.argsort(used).astype(int)))
        arrays.append(ordered.reshape(-1, *(n if f in used else 1 for f, n in enumerate(levels))))
    return arrays


def read_initial(name: str, given: Any, levels: Sequence[int]) -> list[np.ndarray]:
    arrays = _arrays(name, given, "factor", len(levels))
    return [_checked(f"{name}[{f}]", array, [("level", levels[f])]) for f, array in enumerate(arrays)]


def read_policy_prior(given: Any, n_policies: int) -> np.ndarray:
    array = as_array("E", given.data if hasattr(given, "event") else given)
    return _checked("E", array, [("policy", n_policies)])


def read_preferences(given: Any, outcomes: Sequence[int], depth: int, batched: bool) -> list[np.ndarray]:
    """(outcome, step) or (outcome,) arrays. pymdp 1.0 puts the step first, and earlier releases last."""
    arrays = []
    for g, array in enumerate(_arrays("C", given, "modality", len(outcomes))):
        name, n = f"C[{g}]", outcomes[g]
        if array.ndim == 3 or (batched and array.ndim == 2):
            array = _unbatched(name, array, array.ndim - 1).T
        elif array.shape == (n, n) == (depth, n) and (array != array.T).any():
            raise InputError(
                f"{name} has shape {array.shape}, which could be (step, outcome) or (outcome, step). "
                "Give it the axes (1, step, outcome)."
            )
        elif array.shape in ((1, n), (depth, n)):
            array = array.T
        array = array.ravel() if array.shape == (n, 1) else array
        axes: list[Axis] = [("outcome", n), ("step", depth)]
        arrays.append(checked_numbers(name, array, axes[: max(array.ndim, 1)], signed=True))
    return arrays


def is_batched(given: Any, dependencies: Dependencies | None, n_factors: int) -> bool:
    """Whether the first likelihood has a batch axis, in which case pymdp expects one of the preferences."""
    return _arrays("A", given, "modality")[0].ndim > 1 + (len(dependencies[0]) if dependencies else n_factors)


def read_policies(given: Any, depth: int | None, n_actions: Sequence[int]) -> np.ndarray:
    """(step, policy, factor) actions, from pymdp's (policy, step, factor)."""
    given = getattr(given, "policy_arr", given)
    array = as_array("policies", list(given) if getattr(given, "dtype", None) == np.dtype(object) else given)
    check_shape("policies", array, [("policy", None), ("step", depth), ("factor", len(n_actions))])
    check_indices("policies", array, ["policy", "step"], {f"factor {f}": n for f, n in enumerate(n_actions)})
    return array.swapaxes(0, 1)


def make_policies(
    depth: int, n_actions: Sequence[int], n_controls: Sequence[int] | None, controls: Dependencies | None
) -> np.ndarray:
    """Every sequence of the controls, as (step, policy, factor) actions."""
    check_count("policy_len", depth, MAX_DEPTH)
    n_controls = np.ravel(n_actions if n_controls is None else n_controls).tolist()
    controls = controls or [[f] for f in range(len(n_controls))]
    sizes = [[n_controls[c] for c in each] for each in controls]
    if [math.prod(each) for each in sizes] != list(n_actions):
        raise InputError(f"num_controls is {n_controls}, but the factors of B have {n_actions} actions.")
    chosen = all_policies(n_controls, depth)
    actions = np.zeros((*chosen.shape[:2], len(n_actions)), np.int64)
    for f, each in enumerate(controls):
        for c in each:
            actions[..., f] = actions[..., f] * n_controls[c] + chosen[..., c]
    return actions


def read_settings(gamma: Any, alpha: Any, selection: str, sampling: str, curious: bool) -> Settings:
    for name, value, choices in (
        ("action_selection", selection, ("deterministic", "stochastic")),
        ("sampling_mode", sampling, ("full", "marginal")),
    ):
        if value not in choices:
            raise InputError(f"{name} is {value!r}; expected one of {list(choices)}.")
    for name, value in {"gamma": gamma, "alpha": alpha}.items():
        if as_array(name, value).size != 1 or not 0 < np.asarray(value).item() <= 1e6:
            raise InputError(f"{name} is {value!r}; expected one number above 0, of at most 1,000,000.")
    return Settings(
        action_precision=np.asarray(alpha).item() if selection == "stochastic" else math.inf,
        precision_rate=1 / np.asarray(gamma).item(),
        curiosity=float(curious),
        choice="policy" if sampling == "full" else "action",
    )


def check_others(given: dict[str, Any], n_actions: Sequence[int]) -> None:
    """pymdp's other arguments are accepted where they ask for what is done anyway."""
    done = _ALWAYS | {f"learn_{name}": [given[f"p{name}"] is not None] for name in "ABD"}
    done["control_fac_idx"] = [None, [f for f, n in enumerate(n_actions) if n > 1]]
    for name, value in given["others"].items():
        is_idle = name == "H"  # which pymdp reads only with use_inductive
        if not is_idle and np.asarray(value, object).tolist() not in done.get(name, ()):
            remedy = _REMEDIES.get(name, "Leave it out.")
            raise InputError(f"from_pymdp does not take {name}={value!r}. {remedy}")


def model_arguments(given: dict[str, Any]) -> dict[str, Any]:
    """`Model`'s arguments, from those of `Model.from_pymdp`."""
    n_factors = len(_arrays("B", given["B"], "factor"))
    _arrays("A", given["A"], "modality")
    factors, n_controls = labels_of(given["B"]), given["num_controls"]
    check_independent(
        dependencies_of("B_dependencies", given["B_dependencies"], given["B"], factors, n_factors)
    )
    used = dependencies_of("A_dependencies", given["A_dependencies"], given["A"], factors, n_factors)
    if given["B_action_dependencies"] is not None and n_controls is None:
        raise InputError("B_action_dependencies needs num_controls, the number of actions of each control.")
    controls = dependencies_of(
        "B_action_dependencies", given["B_action_dependencies"], given["B"], None, np.size(n_controls)
    )
    transitions = read_transitions("B", given["B"], controls)
    levels, n_actions = [len(b) for b in transitions], [b.shape[2] for b in transitions]
    check_others(given, n_actions)
    likelihood, depth = read_likelihood("A", given["A"], levels, used), given["policy_len"]
    if given["policies"] is None:
        policies = make_policies(1 if depth is None else depth, n_actions, n_controls, controls)
    else:
        policies = read_policies(given["policies"], depth, n_actions)
    batched, outcomes = is_batched(given["A"], used, n_factors), [len(a) for a in likelihood]
    optional = {
        "C": ("preferences", lambda c: read_preferences(c, outcomes, len(policies), batched)),
        "D": ("initial_states", lambda d: read_initial("D", d, levels)),
        "E": ("policy_prior", lambda e: read_policy_prior(e, policies.shape[1])),
        "pA": ("likelihood_counts", lambda a: read_likelihood("pA", a, levels, used)),
        "pB": ("transition_counts", lambda b: read_transitions("pB", b, controls)),
        "pD": ("initial_counts", lambda d: read_initial("pD", d, levels)),
    }
    return {
        "likelihood": likelihood,
        "transitions": transitions,
        "initial_states": [np.ones(n) / n for n in levels],
        "policies": policies,
        "depth": len(policies),
        "factors": factors,
        "modalities": labels_of(given["A"]),
    } | {name: read(given[key]) for key, (name, read) in optional.items() if given[key] is not None}
