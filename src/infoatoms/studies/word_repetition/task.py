"""The word-repetition task, and the model that each group starts with.

A subject hears a word, says one, and is told whether the two matched.
"""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np

from infoatoms.active_inference import (
    History,
    Model,
    Settings,
    disconnect,
    lesion_likelihood,
    lesion_transitions,
)

from .groups import Group
from .settings import Learning, Lesion, StartingCounts, Testing

WORDS = ("red", "square", "triangle", "blue")
FACTORS = {
    "repeated": ("red", "read", "square", "triangle", "blue"),
    "target": WORDS,
    "epoch": ("1", "2", "3"),
}
MODALITIES = {
    "proprioception": ("still", "speaking"),
    "evaluation": ("right", "wrong", "neutral"),
    "audition": WORDS,
}
EVALUATION, AUDITION = 1, 2

_IDEALISED = StartingCounts(plausible=10, implausible=0)


def word_repetition_model(learning: Learning | None = None) -> Model:
    """A subject who has not yet learned the task, and who can say the spurious word "read".

    >>> word_repetition_model().n_levels
    (5, 4, 3)
    """
    learning = learning or Learning()
    n_spoken, n_words, n_epochs = map(len, FACTORS.values())
    likelihood = _likelihood()
    say = np.broadcast_to(np.eye(n_spoken)[:, None, :], (n_spoken,) * 3)
    advance = np.eye(n_epochs)[:, np.minimum(np.arange(n_epochs) + 1, n_epochs - 1)]
    transitions = [say, np.eye(n_words), advance]
    initial_states = [np.full(n_spoken, 10.0), np.full(n_words, 10.0), 10 * np.eye(n_epochs)[0]]
    feedback = [learning.preference_for_right, learning.preference_for_wrong, 0]
    return Model(
        likelihood=likelihood,
        transitions=transitions,
        initial_states=initial_states,
        preferences=[np.zeros(2), feedback, np.zeros(n_words)],
        policies=[[(word, 0, 0) for word in range(n_spoken)]] * (n_epochs - 1),
        likelihood_counts=_counts(likelihood, learning.likelihood_counts),
        transition_counts=_counts(transitions, learning.transition_counts),
        initial_counts=initial_states if learning.learn_initial_states else None,
        settings=Settings(action_precision=learning.action_precision),
        factors=FACTORS,
        modalities=MODALITIES,
    )


def _likelihood() -> list[np.ndarray]:
    spoken, target, epoch = np.indices([len(levels) for levels in FACTORS.values()])
    sound = np.array([WORDS.index("red" if word == "read" else word) for word in FACTORS["repeated"]])[spoken]
    right, wrong, neutral = range(3)
    outcomes = [
        epoch > 0,
        np.where(epoch < 2, neutral, np.where(sound == target, right, wrong)),
        np.where(epoch == 0, target, sound),
    ]
    levels = (np.arange(len(names)).reshape(-1, 1, 1, 1) for names in MODALITIES.values())
    return [(outcome == level).astype(float) for outcome, level in zip(outcomes, levels, strict=True)]


def _counts(world: Sequence[np.ndarray], counts: StartingCounts) -> list[np.ndarray]:
    return [np.where(array > 0, counts.plausible, counts.implausible) for array in world]


def _without_learning(model: Model) -> Model:
    return model.replace(settings=dataclasses.replace(model.settings, learning_rate=0))


def _with_spurious_word(model: Model, spurious: str) -> Model:
    return model if spurious == "Y" else disconnect(model, "repeated", "read")


def intact_models(learned: Sequence[Model], spurious: str, testing: Testing) -> list[Model]:
    """What the lesions are applied to: one model for each subject, or a single one for all."""
    if testing.lesioned_model == "idealised":
        world = learned[0]
        ideal = world.replace(
            likelihood_counts=_counts(world.likelihood, _IDEALISED),
            transition_counts=_counts(world.transitions, _IDEALISED),
            initial_counts=None,
        )
        learned = [ideal]
    return [_with_spurious_word(_without_learning(model), spurious) for model in learned]


def lesioned(model: Model, extrinsic: Lesion | None, intrinsic: Lesion | None) -> Model:
    """Lesion as the paper did: the damaged array replaces all that the subject knew of it."""
    if extrinsic:
        model = lesion_likelihood(
            model,
            "evaluation",
            extrinsic.precision,
            offset=extrinsic.offset,
            concentration=1,
            from_world=True,
        )
    if intrinsic:
        model = lesion_transitions(
            model, "target", intrinsic.precision, offset=intrinsic.offset, concentration=1, from_world=True
        )
    return model


def patient(
    action_precision: float = 16, extrinsic: float | None = None, intrinsic: float | None = None
) -> Model:
    """The model that the paper lesions, with lesions of these precisions. It is a model for `fit`."""
    testing, intact = _lesionable()
    sites = (testing.extrinsic_lesion, extrinsic), (testing.intrinsic_lesion, intrinsic)
    lesions = (
        None if value is None else Lesion(precision=value, offset=site.offset) for site, value in sites
    )
    settings = dataclasses.replace(intact.settings, action_precision=action_precision)
    return lesioned(intact.replace(settings=settings), *lesions)


@functools.cache
def _lesionable() -> tuple[Testing, Model]:
    testing = Testing()
    return testing, intact_models([word_repetition_model()], "N", testing)[0]


def group_models(group: Group, learned: Sequence[Model], testing: Testing) -> list[Model]:
    """The models that a group is tested with: one for each subject, or a single one for all."""
    if group.lesion == "control":
        models = [_with_spurious_word(model, group.spurious) for model in learned]
        return models if testing.learn_after_disconnection else [_without_learning(model) for model in models]
    extrinsic = testing.extrinsic_lesion if "A" in group.lesion else None
    intrinsic = testing.intrinsic_lesion if "B" in group.lesion else None
    return [
        lesioned(model, extrinsic, intrinsic) for model in intact_models(learned, group.spurious, testing)
    ]


def is_correct(history: History) -> np.ndarray:
    """(subject, trial): whether the subject was heard to say the word that it was given."""
    heard = history.outcomes[..., AUDITION]
    return (heard[..., 1:] == heard[..., :1]).any(axis=-1)
