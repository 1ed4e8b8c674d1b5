"""A discrete generative model, and the world that it describes."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from infoatoms.errors import InputError

from .checks import (
    Axis,
    as_array,
    as_arrays,
    check_count,
    check_indices,
    check_shape,
    check_size,
    checked_names,
    checked_numbers,
)
from .conversion import model_arguments, read_settings
from .policies import MAX_DEPTH, all_policies, check_order
from .settings import Settings

Arrays = Sequence[ArrayLike]
Names = Mapping[str, Sequence[str]] | Sequence[str]

MAX_EPOCHS = 1_000_000
COUNTS = ("likelihood_counts", "transition_counts", "initial_counts", "policy_counts")
OF_SUBJECT = ("settings", "preferences", "policy_prior", *COUNTS, "baseline")  # may vary within one world


class Model:
    """A partially observed Markov decision process with several state factors and outcome modalities.

    The first three arguments are the world. The agent believes the same, except where it is given Dirichlet
    counts: those it normalises, learns, and is curious about. Give `policies` that span the trial, as in SPM,
    or a `depth` to plan over a moving horizon, as in pymdp.

    Everything counts from 0. The model keeps read-only copies of its arguments, under the same names, and
    `replace` makes a changed model.

    Parameters
    ----------
    likelihood
        For each modality, (outcome, level of factor 0, level of factor 1, ...). SPM's `A`. With a `depth`,
        an axis of length 1 says that the modality does not depend on that factor.
    transitions
        For each factor, (next level, current level, action), or one matrix. SPM's `B`.
    initial_states
        For each factor, (level,). SPM's `D`.
    policies
        (step, policy, factor) actions. SPM's `V`. With a `depth`, the default is every sequence. An array
        that looks like pymdp's (policy, step, factor) gets an error or a warning, which `epochs` settles.
    depth
        How many steps the agent looks ahead, afresh at each step.
    epochs
        The length of a trial. Without a `depth` it must be one more than the policies' steps. With one, the
        default is `depth + 1` in `simulate`, and no end for an `Agent`.
    preferences
        For each modality, log preferences in nats, by (outcome,) or (outcome, epoch). SPM's `C`. With a
        `depth`, the second axis counts steps ahead.
    policy_prior
        (policy,) weights, uniform by default. SPM's `E`.
    likelihood_counts, transition_counts, initial_counts
        Dirichlet counts, shaped like the world's arrays. SPM's `a`, `b` and `d`. A count of zero stays zero.
    policy_counts
        (policy,) counts, which replace `policy_prior`. SPM's `e`. They gain `learning_rate` times the policy
        posterior, so that what the agent has often chosen becomes a habit.
    baseline
        The model whose counts forgetting returns to, if not this one. Learned models set it.
    settings
        Hyperparameters.
    factors, modalities
        Their names, or a mapping from each name to the names of its levels.

    Raises
    ------
    InputError
        If an array has the wrong shape or values, a whole likelihood or transition array is zero, or the
        model is too large.

    Notes
    -----
    Weights are normalised along their first axis. As in SPM, a column of zeros becomes uniform.

    **Policies that span the trial** follow `spm_MDP_VB_X` of SPM12 r7771. The agent holds beliefs about every
    epoch under each policy, and infers its own actions. Information gain is that of the joint outcome. Counts
    are updated after each trial, and the agent is curious about likelihood and initial counts.

    **A moving horizon** follows pymdp's default agent. The agent holds beliefs about the present, and knows
    its actions. Information gain is summed over modalities. Counts are updated at each step, except
    `initial_counts`, which are updated after each trial in hindsight. The agent is curious about likelihood
    counts only.

    Examples
    --------
    >>> import numpy as np
    >>> Model(
    ...     likelihood=[np.eye(2)], transitions=[np.eye(2)], initial_states=[[1, 1]], policies=[[[0]]],
    ...     factors={"coin": ["heads", "tails"]}, modalities=["sight"],
    ... )
    Model(factors={'coin': 2}, modalities={'sight': 2}, policies=1, epochs=2)
    """

    likelihood_counts: tuple[np.ndarray, ...] | None
    transition_counts: tuple[np.ndarray, ...] | None
    initial_counts: tuple[np.ndarray, ...] | None
    policy_counts: np.ndarray | None

    def __init__(
        self,
        *,
        likelihood: Arrays,
        transitions: Arrays,
        initial_states: Arrays,
        policies: ArrayLike | None = None,
        depth: int | None = None,
        epochs: int | None = None,
        preferences: Arrays | None = None,
        policy_prior: ArrayLike | None = None,
        likelihood_counts: Arrays | None = None,
        transition_counts: Arrays | None = None,
        initial_counts: Arrays | None = None,
        policy_counts: ArrayLike | None = None,
        baseline: Model | None = None,
        settings: Settings | None = None,
        factors: Names | None = None,
        modalities: Names | None = None,
    ) -> None:
        for name, count, most in (("depth", depth, MAX_DEPTH), ("epochs", epochs, MAX_EPOCHS)):
            if count is not None:
                check_count(name, count, most)
        self.depth, self.epochs = depth, epochs
        levels = _lengths("initial_states", as_arrays("initial_states", initial_states, "factor"), "level")
        seen = as_arrays("likelihood", likelihood, "modality")
        outcomes = _lengths("likelihood", seen, "outcome")
        _check_sizes(levels, seen, jointly=not depth)
        self.factors = checked_names("factors", factors, "factor", levels)
        self.modalities = checked_names("modalities", modalities, "modality", outcomes)

        self.initial_states = self._checked_initial("initial_states", initial_states)
        self.likelihood = self._checked_likelihood("likelihood", seen, seen)
        self.transitions = self._checked_transitions("transitions", transitions, [None] * len(levels))
        self.policies = self._checked_policies(policies)
        sized = policy_prior is not None or policy_counts is not None
        if not (depth or epochs or (sized and len(self.policies) != self.policies.shape[1])):
            check_order(policies, self.policies, self.n_actions)
        own = settings, preferences, policy_prior, likelihood_counts, transition_counts, initial_counts
        self._set_subject(dict(zip(OF_SUBJECT, (*own, policy_counts, baseline), strict=True)))

    @classmethod
    def from_pymdp(
        cls,
        A: Any,
        B: Any,
        C: Any = None,
        D: Any = None,
        E: Any = None,
        pA: Any = None,
        pB: Any = None,
        *,
        pD: Any = None,
        A_dependencies: Sequence[Sequence[int]] | None = None,
        B_dependencies: Sequence[Sequence[int]] | None = None,
        B_action_dependencies: Sequence[Sequence[int]] | None = None,
        num_controls: Sequence[int] | None = None,
        policy_len: int | None = None,
        policies: Any = None,
        gamma: float = 1.0,
        alpha: float = 1.0,
        action_selection: str = "deterministic",
        sampling_mode: str = "full",
        use_param_info_gain: bool = False,
        epochs: int | None = None,
        **others: Any,
    ) -> Model:
        """A model with a moving horizon, from the arguments of pymdp's `Agent`, with its defaults in 1.0.

        Arrays may be NumPy's or JAX's, in lists or object arrays, or pymdp's labelled distributions. A batch
        axis is dropped if nothing varies along it. pymdp need not be installed.

        Parameters
        ----------
        A, B
            Likelihood and transitions, whose columns must sum to 1.
        C
            Preferences by (outcome,), (step, outcome) or (outcome, step). A square one needs the axes
            (1, step, outcome).
        D, E
            Initial states and policy prior.
        pA, pB, pD
            Counts. Those that are given take the place of `A`, `B` or `D`, and are learned.
        A_dependencies
            For each modality, the factors that its axes run over.
        B_dependencies
            Each factor may depend only on itself. Merge factors that move together.
        B_action_dependencies, num_controls
            For each factor, the controls that move it; and each control's size. Actions come back by factor.
        policy_len
            The depth of planning: by default that of `policies`, or 1.
        policies
            (policy, step, factor) actions; by default, every sequence.
        gamma, alpha, action_selection, sampling_mode
            As in pymdp; they become `Settings`. Its agent before 1.0 had 16 for both precisions, and
            "marginal" sampling, which here is over joint actions.
        use_param_info_gain
            Sets `curiosity`. Novelty is SPM's approximation, and there is none for `pB`.
        epochs
            The length of a trial, as in the constructor.
        **others
            Any other argument of pymdp's is refused by name, unless it asks for what is done anyway.

        Returns
        -------
        Model
            A model whose `depth` is the policies' length.

        Examples
        --------
        >>> import numpy as np
        >>> Model.from_pymdp(A=[np.eye(3)], B=[np.ones((3, 3, 2)) / 3], policy_len=2)
        Model(factors={'factor 0': 3}, modalities={'modality 0': 3}, policies=4, depth=2)
        """
        arguments = model_arguments(dict(locals()))
        settings = read_settings(gamma, alpha, action_selection, sampling_mode, use_param_info_gain)
        return cls(**arguments, settings=settings, epochs=epochs)

    @property
    def n_levels(self) -> tuple[int, ...]:
        """The number of levels of each factor."""
        return tuple(map(len, self.factors.values()))

    @property
    def n_outcomes(self) -> tuple[int, ...]:
        """The number of outcomes of each modality."""
        return tuple(map(len, self.modalities.values()))

    @property
    def n_actions(self) -> tuple[int, ...]:
        """The number of actions of each factor."""
        return tuple(array.shape[2] for array in self.transitions)

    @property
    def n_epochs(self) -> int:
        """The length of a simulated trial."""
        return self.epochs or len(self.policies) + 1

    def replace(self, **changes: Any) -> Model:
        """A model with some of the constructor's arguments changed.

        Parameters
        ----------
        **changes
            The new values. Changing `depth` or `policies` switches between the two kinds of planning.

        Returns
        -------
        Model
            A new model. This one is left as it is.
        """
        if changes.keys() <= set(OF_SUBJECT):  # the rest is read-only and has been checked, so is shared
            model = copy.copy(self)
            model._set_subject(changes)
            return model
        kept = dict(vars(self))
        if changes.keys() & {"depth", "policies"}:
            kept["preferences"] = [p[:, 0] if (p == p[:, :1]).all() else p for p in self.preferences]
            kept["policy_prior"] = self.policy_prior if np.ptp(self.policy_prior) else None
            if not self.depth:
                kept |= {"policies": None, "epochs": None}
            elif len(self.policy_prior) == math.prod(self.n_actions) ** self.depth:  # all, so made afresh
                kept["policies"] = None
        elif not self.depth:
            kept["epochs"] = self.n_epochs  # which vouches for the order of the policies' axes
        return Model(**(kept | changes))

    def __repr__(self) -> str:
        factors = dict(zip(self.factors, self.n_levels, strict=True))
        modalities = dict(zip(self.modalities, self.n_outcomes, strict=True))
        length = f"depth={self.depth}" if self.depth else f"epochs={self.n_epochs}"
        return f"Model({factors=}, {modalities=}, policies={len(self.policy_prior)}, {length})"

    def _set_subject(self, given: Mapping[str, Any]) -> None:
        checks: dict[str, Callable[[str, Any], Any]] = {
            "likelihood_counts": lambda name, counts: self._checked_likelihood(name, counts, self.likelihood),
            "transition_counts": lambda name, counts: self._checked_transitions(name, counts, self.n_actions),
            "initial_counts": self._checked_initial,
            "policy_counts": self._checked_by_policy,
        }
        for name in given.keys() & checks.keys():
            setattr(self, name, None if given[name] is None else checks[name](name, given[name]))
        if "settings" in given:
            self.settings = _checked_type("settings", given["settings"], Settings) or Settings()
        if "preferences" in given:
            self.preferences = self._checked_preferences(given["preferences"])
        if "policy_prior" in given:
            prior = given["policy_prior"]
            prior = np.ones(self.policies.shape[1]) if prior is None else prior
            self.policy_prior = self._checked_by_policy("policy_prior", prior)
        if "baseline" in given:
            self.baseline = _checked_type("baseline", given["baseline"], Model)
        if self.baseline and shapes_of(self.baseline) != shapes_of(self):
            raise InputError("baseline has other shapes than this model. Pass baseline=None to drop it.")

    def _checked_by_policy(self, name: str, given: ArrayLike) -> np.ndarray:
        return checked_numbers(name, as_array(name, given), [("policy", self.policies.shape[1])])

    def _checked_initial(self, name: str, given: Arrays) -> tuple[np.ndarray, ...]:
        arrays = as_arrays(name, given, "factor", len(self.factors))
        return _checked_each(name, arrays, [[("level", n)] for n in self.n_levels])

    def _checked_likelihood(
        self, name: str, given: Arrays, like: Sequence[np.ndarray]
    ) -> tuple[np.ndarray, ...]:
        """With a depth, an axis has length 1 wherever it has in `like`."""
        axes: list[list[Axis]] = [[("outcome", n)] for n in self.n_outcomes]
        for own, array in zip(axes, like, strict=True):
            for axis, (factor, levels) in enumerate(self.factors.items(), 1):
                unused = self.depth and array.shape[axis : axis + 1] == (1,)
                own.append((f"'{factor}' level", 1 if unused else len(levels)))
        return self._checked_weights(
            name, as_arrays(name, given, "modality", len(axes)), axes, self.modalities
        )

    def _checked_transitions(
        self, name: str, given: Arrays, n_actions: Sequence[int | None]
    ) -> tuple[np.ndarray, ...]:
        arrays = [
            a[..., None] if a.ndim == 2 else a for a in as_arrays(name, given, "factor", len(self.factors))
        ]
        sizes = zip(self.n_levels, n_actions, strict=True)
        axes = [[("next level", n), ("current level", n), ("action", u)] for n, u in sizes]
        return self._checked_weights(name, arrays, axes, self.factors)

    def _checked_weights(
        self, name: str, arrays: list[np.ndarray], axes: Sequence[Sequence[Axis]], labels: Iterable[str]
    ) -> tuple[np.ndarray, ...]:
        held = getattr(self, name, None) or [None] * len(arrays)  # `replace` need not check these again
        for i, label in enumerate(labels):
            if arrays[i] is not held[i]:
                arrays[i] = checked_numbers(f"{name}[{i}]", arrays[i], axes[i])
                if not arrays[i].any():
                    raise InputError(
                        f"{name}[{i}], for '{label}', is all zeros. Fill it in, or use ones if all is "
                        "equally likely."
                    )
        return tuple(arrays)

    def _checked_policies(self, given: ArrayLike | None) -> np.ndarray:
        if given is None and not self.depth:
            raise InputError("Give policies that span the trial, or a depth to plan over a moving horizon.")
        array = (
            all_policies(self.n_actions, self.depth or 0) if given is None else as_array("policies", given)
        )
        steps = self.depth or (self.epochs - 1 if self.epochs else len(array) if array.ndim else None)
        check_shape("policies", array, [("step", steps), ("policy", None), ("factor", len(self.factors))])
        check_indices(
            "policies", array, ["step", "policy"], dict(zip(self.factors, self.n_actions, strict=True))
        )
        policies = np.array(array, dtype=np.int64, order="C")
        policies.flags.writeable = False
        return policies

    def _checked_preferences(self, given: Arrays | None) -> tuple[np.ndarray, ...]:
        given = [np.zeros(n) for n in self.n_outcomes] if given is None else given
        time = ("step ahead", self.depth) if self.depth else ("epoch", self.n_epochs)
        arrays = [
            np.tile(array.reshape(-1, 1), time[1]) if array.ndim and array.shape[1:] in ((), (1,)) else array
            for array in as_arrays("preferences", given, "modality", len(self.modalities))
        ]
        axes = [[("outcome", n), time] for n in self.n_outcomes]
        return _checked_each("preferences", arrays, axes, signed=True)


def _check_sizes(levels: Sequence[int], likelihood: Sequence[np.ndarray], jointly: bool) -> None:
    """A moving horizon needs a table for each modality alone, over the factors that it depends on."""
    if jointly:
        check_size(levels, [len(array) for array in likelihood])
    else:
        check_size([max(levels)], [1])
        for array in likelihood:
            check_size(array.shape[1:], array.shape[:1])


def shapes_of(model: Model) -> list[tuple[int, ...]]:
    return [array.shape for array in (*model.likelihood, *model.transitions, model.policy_prior)]


def _checked_type(name: str, given: Any, kind: type) -> Any:
    if given is not None and not isinstance(given, kind):
        raise InputError(f"{name} is a {type(given).__name__}; expected {kind.__name__}(...).")
    return given


def _lengths(name: str, arrays: list[np.ndarray], meaning: str) -> list[int]:
    for i, array in enumerate(arrays):
        if array.ndim == 0 or len(array) == 0:
            raise InputError(f"{name}[{i}] has shape {array.shape}; expected at least 1 {meaning} on axis 0.")
    return [len(array) for array in arrays]


def _checked_each(
    name: str, arrays: list[np.ndarray], axes: Sequence[Sequence[Axis]], signed: bool = False
) -> tuple[np.ndarray, ...]:
    return tuple(checked_numbers(f"{name}[{i}]", array, axes[i], signed) for i, array in enumerate(arrays))
