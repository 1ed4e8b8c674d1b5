"""One subject in a world of your own: outcomes in, actions out."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.random import RandomState

from infoatoms.errors import InputError

from .checks import find
from .kernels.arrays import Counts
from .kernels.world import Events
from .model import Model
from .packing import learned_model, pack_counts
from .schedule import DRAWN, Seed, checked_seeds
from .schemes import WholeTrial, check_working_memory, make_cohort
from .terms import Terms, terms_of


class _Reader:
    """Turns a value for each modality or factor, given by number or by name, into numbers."""

    def __init__(self, argument: str, unit: str, names: Mapping[str, Sequence[str]]) -> None:
        self.argument, self.unit, self.names = argument, unit, names
        self.tables = [
            {key: i for i, name in enumerate(each) for key in (i, name)} for each in names.values()
        ]

    def __call__(self, given: Any) -> list[int]:
        if isinstance(given, list | tuple | np.ndarray):
            try:
                return [table[value] for table, value in zip(self.tables, given, strict=True)]
            except (KeyError, TypeError, ValueError):
                pass
        return [self._read(name, value) for name, value in zip(self.names, self._listed(given), strict=True)]

    def _listed(self, given: Any) -> list[Any]:
        if isinstance(given, Mapping):
            values = [given[name] for name in self.names] if given.keys() == self.names.keys() else []
        else:
            values = list(given) if isinstance(given, list | tuple) else np.ravel(given).tolist()
        if len(values) != len(self.names):
            raise InputError(
                f"{self.argument} is {given!r}; expected one for each {self.unit} of {list(self.names)}."
            )
        return values

    def _read(self, name: str, value: Any) -> int:
        array = np.asarray(value, object)
        number = array.item() if array.size == 1 else value  # such as pymdp's batches of one
        whole = int(number) if isinstance(number, float) and number.is_integer() else number
        return find(f"'{name}' {self.argument[:-1]}", whole, self.names[name])


class Agent:
    """A subject that you step yourself, in a world of your own.

    A trial ends after the model's epochs, and the next step begins another. A model with a `depth` and no
    `epochs` goes on until `reset`. The properties describe the latest step.

    Parameters
    ----------
    model
        What the agent believes. Its counts are copied, and the copies are learned.
    seed
        For drawing actions. Given the outcomes of `simulate(model, seeds=[seed])`, the agent has the same
        beliefs and takes the same actions. If the model has a `depth` and no `epochs`, end each of those
        trials with `last=True`.

    Attributes
    ----------
    trial, epoch
        Where the next step will be, counted from 0.

    Notes
    -----
    An outcome that the agent thinks impossible is no error, since probabilities are floored. If no state can
    give it, beliefs ignore it. If a certain outcome contradicts a certain prediction, beliefs split evenly
    between the two. Either way free energy rises by about 16 nats.

    Examples
    --------
    >>> import numpy as np
    >>> from infoatoms.active_inference import Model
    >>> go_to = np.stack([np.eye(3)[:, [place] * 3] for place in range(3)], axis=-1)
    >>> agent = Agent(Model.from_pymdp(A=[np.eye(3)], B=[go_to], C=[[0, 0, 4]]))
    >>> agent.step([0]).tolist()
    [2]
    >>> agent.beliefs[0].round(2).tolist(), round(agent.redundancy, 2)
    ([1.0, 0.0, 0.0], 1.1)
    """

    def __init__(self, model: Model, seed: Seed = 0) -> None:
        if not isinstance(model, Model):
            raise InputError(f"model is a {type(model).__name__}; expected a Model. See Model.from_pymdp.")
        (seed,) = checked_seeds([seed])
        self.model, self._generator = model, seed if isinstance(seed, RandomState) else RandomState(seed)
        stepped = model.replace(epochs=1) if model.depth else model  # each step then overwrites the last
        check_working_memory(stepped, 1)
        self._cohort = make_cohort([stepped], pack_counts(model))
        self._length = model.epochs if model.depth else model.n_epochs
        n_factors, n_modalities, epochs = len(model.factors), len(model.modalities), stepped.n_epochs
        seen, done = (np.zeros((1, epochs, n), np.int64) for n in (n_modalities, n_factors))
        self._events = Events(np.empty_like(done), seen, done, np.zeros((1, 1)), np.zeros(1, np.int64))
        self._draws_of_world = n_factors + n_modalities
        self._read_outcomes = _Reader("outcomes", "modality", model.modalities)
        actions = {
            name: [*map(str, range(n))] for name, n in zip(model.factors, model.n_actions, strict=True)
        }
        self._read_actions = _Reader("actions", "factor", actions)
        self._latest: int | None = None  # where the latest step is in the cohort's arrays
        self.trial = self.epoch = 0

    def step(self, outcomes: Any, *, actions: Any = None, last: bool = False) -> np.ndarray | None:
        """Observe, update beliefs, plan and act.

        Parameters
        ----------
        outcomes
            One for each modality, by number or by name, in a list or under the modalities' names.
        actions
            One for each factor, to be taken in place of the agent's own choice.
        last
            End the trial with these outcomes, learn from it, and take no action.

        Returns
        -------
        numpy.ndarray or None
            (factor,) actions, or None at a trial's last epoch.
        """
        cohort, events, now = self._cohort, self._events, 0 if self.model.depth else self.epoch
        seen = self._read_outcomes(outcomes)
        imposed = DRAWN if actions is None else self._read_actions(actions)
        if self.epoch == 0:
            cohort.begin_trial()
        events.outcomes[0, now] = seen
        cohort.observe(now, events)
        self._latest, self._latest_labels = now, (self.trial, self.epoch)
        self.epoch += 1
        last = last or self.epoch == self._length
        # The numbers that `simulate` would give to the world are skipped, to keep in step with it.
        numbers = self._generator.random_sample(self._draws_of_world + (actions is None and not last))
        if last:
            self.reset()
            return None
        events.uniforms[0, 0], events.used[0], events.actions[0, now] = numbers[-1], 0, imposed
        cohort.act(now, events)
        return events.actions[0, now].copy()

    def reset(self) -> None:
        """End the trial here, and learn from it. The next step starts from the prior beliefs."""
        if self.epoch:
            self._cohort.end_trial(self.epoch, self._events, measure=True)
            self.trial, self.epoch = self.trial + 1, 0

    def learned_model(self) -> Model:
        """The model, with the counts that the agent holds now."""
        return learned_model(self.model, Counts(*(array[0] for array in self._cohort.counts)))

    @property
    def beliefs(self) -> list[np.ndarray]:
        """For each factor, the (level,) belief about its present state."""
        present = self._cohort.present_beliefs(self._now)[0].copy()
        return np.split(present, self._cohort.layout.levels[1:-1])

    @property
    def policy_posterior(self) -> np.ndarray:
        """The (policy,) probabilities with which the agent holds its policies."""
        return self._cohort.posterior[self._now, 0].copy()

    @property
    def expected_free_energy(self) -> np.ndarray:
        """Each (policy,)'s expected free energy in nats, or 0 once it is pruned. Lower is better."""
        return -self._cohort.values[self._now, 0]

    def terms(self) -> Terms:
        """Free energy and its parts: of the latest step with a depth, or else of the trial so far."""
        now, cohort = self._now, self._cohort
        if isinstance(cohort, WholeTrial) and self.epoch:  # a finished trial was measured before learning
            cohort.measure(now + 1, self._events)
        trial, epoch = self._latest_labels
        labels = {"subject": [0], "trial": [trial], "epoch": range(epoch - now, epoch + 1)}
        return terms_of(self.model, "default", cohort.default_terms[None, :, : now + 1].copy(), labels)

    @property
    def degeneracy(self) -> float:
        """The entropy of the beliefs that `terms` covers, in nats."""
        return self.terms().total("degeneracy").item()

    @property
    def redundancy(self) -> float:
        """The divergence of those beliefs from their prior, in nats."""
        return self.terms().total("redundancy").item()

    @property
    def free_energy(self) -> float:
        """Redundancy less accuracy, in nats."""
        return self.terms().total("free_energy").item()

    @property
    def _now(self) -> int:
        if self._latest is None:
            raise InputError("The agent has observed nothing yet. Call step(outcomes) first.")
        return self._latest
