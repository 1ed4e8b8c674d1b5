"""Settings of an agent study. The defaults are as the thesis describes them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    Discriminator,
    Field,
    Tag,
    ValidationInfo,
    field_validator,
    model_validator,
)

from infoatoms.agents.goals import Goal
from infoatoms.experiment.analysis import MaxSubsets, Measures, Orders
from infoatoms.experiment.base import Step, Study
from infoatoms.experiment.binning import Binning
from infoatoms.experiment.checking import changed, validated
from infoatoms.experiment.sections import Name, Section, distinct
from infoatoms.experiment.user_files import UserInputs
from infoatoms.studies.agents.environments import GymnasiumTask, user_inputs
from infoatoms.studies.agents.wording import TERMS, describe_tasks
from infoatoms.studies.thesis import (
    ANALYSIS,
    FIGURE_NUMBERS,
    NETWORK_FACTORS,
    swept_network,
    thesis_preferences,
)

CheckpointKind = Literal["initial", "solved", "threshold", "adaptation", "recovery", "end"]
GREEDY, BALANCED = "greedy", "balanced"
# Pydantic puts these in an error's location, though they are no keys of the file.
GYMNASIUM_TAG, ARENA_TAG = "[gymnasium]", "[arena]"


def _checked_arena_task(spec: Any) -> Any:
    from infoatoms.arena.files.tasks import portable_spec  # Gymnasium is slow to import.

    return portable_spec(spec)


def _kind_of_task(spec: Any) -> str:
    is_gymnasium = isinstance(spec, GymnasiumTask) or (isinstance(spec, dict) and "gymnasium" in spec)
    return GYMNASIUM_TAG if is_gymnasium else ARENA_TAG


Task = Annotated[
    Annotated[GymnasiumTask, Tag(GYMNASIUM_TAG)]
    | Annotated[Any, AfterValidator(_checked_arena_task), Tag(ARENA_TAG)],
    Discriminator(_kind_of_task),
]


class Stage(Section):
    """An entry of `train.stages`: one task, and what ends it.

    Attributes
    ----------
    task
        An arena task (a name, a gate or a file, as `infoatoms.arena.load_task` takes), or `{gymnasium: ID}`.
    stop_at
        `solved` for success in every arena, a mean reward of greedy play, or `cap` to use every step.
    """

    task: Task
    stop_at: Goal = "solved"


class Hyperparameters(Section):
    """`train.ppo`, with the names and defaults of Stable-Baselines3's PPO.

    Attributes
    ----------
    learning_rate
        Adam's step size.
    n_steps
        The steps that each environment takes in a rollout.
    batch_size
        The steps in a minibatch.
    n_epochs
        The passes over a rollout in each update.
    gamma
        The discount of future reward.
    gae_lambda
        The weight of later steps in an estimate of the advantage.
    clip_range
        How far an action's probability ratio may move from 1 before it is clipped.
    clip_range_vf
        How far a value may move before it is clipped, or null for no limit.
    normalize_advantage
        Whether advantages are standardised within each minibatch.
    ent_coef
        The weight of the entropy bonus.
    vf_coef
        The weight of the critic's loss.
    max_grad_norm
        The norm to which a larger gradient is clipped.
    target_kl
        An update stops early once the KL divergence passes 1.5 times this. Null for no limit.
    """

    learning_rate: float = Field(0.0003, gt=0)
    n_steps: int = Field(2048, ge=2, le=1_000_000)
    batch_size: int = Field(64, ge=2, le=1_000_000)
    n_epochs: int = Field(10, ge=1, le=1000)
    gamma: float = Field(0.99, ge=0, le=1)
    gae_lambda: float = Field(0.95, ge=0, le=1)
    clip_range: float = Field(0.2, gt=0)
    clip_range_vf: float | None = Field(None, gt=0)
    normalize_advantage: bool = True
    ent_coef: float = 0.0
    vf_coef: float = Field(0.5, ge=0)
    max_grad_norm: float = Field(0.5, gt=0)
    target_kl: float | None = Field(None, gt=0)


class Training(Section):
    """The `train` section of an agent study.

    Attributes
    ----------
    stages
        One stage for a single task, or several for a curriculum.
    max_steps
        The cap of steps in each stage, rounded up to a whole rollout. The curriculum then goes on.
    evaluate_every
        The number of rollouts between tests.
    max_test_steps
        The step at which a test or a recorded episode is cut.
    widths
        The actor's hidden layers.
    critic_widths
        The critic's hidden layers, or null for the same as the actor's. They are never decomposed.
    activation
        Of every hidden layer. `gelu` is not compiled, so it trains far more slowly.
    observation_scaling
        `unit` divides an arena's health by 100, velocity by 10 and position by 40. A list gives a factor for
        each column. Scaling is part of the policy, so recordings stay raw.
    ppo
        PPO's hyperparameters.
    n_envs
        The number of environments that share a rollout.
    trainer
        `fused` is `FusedPPO`, and `stock` is Stable-Baselines3's `PPO`. `auto` is `fused` on the simulator
        and `stock` elsewhere, where `fused` compiles only the update.
    backend
        What runs the arenas.
    player
        The path of the Animal-AI executable, for `backend: unity`.
    rays_per_side
        The number of rays on each side of the front one.
    ray_max_degrees
        The outermost ray's angle from the front.
    """

    stages: list[Stage] = Field([{"task": "xor2"}], min_length=1, max_length=100, validate_default=True)
    max_steps: int = Field(1_000_000, ge=1, le=10**10)
    evaluate_every: int = Field(5, ge=1, le=10_000)
    max_test_steps: int = Field(2000, ge=1, le=1_000_000)
    widths: list[Annotated[int, Field(ge=2, le=1024)]] = Field([10, 10], min_length=1, max_length=32)
    critic_widths: list[Annotated[int, Field(ge=1, le=1024)]] | None = Field(
        None, min_length=1, max_length=32
    )
    activation: Literal["relu", "leaky_relu", "elu", "gelu", "tanh", "sigmoid"] = "relu"
    observation_scaling: Literal["none", "unit"] | list[float] = "none"
    ppo: Hyperparameters = Hyperparameters()
    n_envs: int = Field(1, ge=1, le=1024)
    trainer: Literal["auto", "fused", "stock"] = "auto"
    backend: Literal["simulator", "unity"] = "simulator"
    player: str | None = None
    rays_per_side: int = Field(1, ge=1, le=50)
    ray_max_degrees: float = Field(90.0, ge=0, le=180)

    @property
    def in_arenas(self) -> bool:
        return not isinstance(self.stages[0].task, GymnasiumTask)

    @model_validator(mode="after")
    def _options_apply(self) -> Self:
        if self.player is not None and self.backend != "unity":
            raise ValueError("a player needs `backend: unity`")
        if not self.in_arenas and (self.backend == "unity" or self.observation_scaling == "unit"):
            raise ValueError(
                "`backend: unity` and `observation_scaling: unit` are for arenas, not Gymnasium ids"
            )
        return self


class Recording(Section):
    """The `record` section of an agent study.

    Every recorded checkpoint plays every arena of the whole curriculum. A row holds an observation, the
    activations that it caused and the action taken in answer.

    Attributes
    ----------
    checkpoints
        The kinds to record. `threshold` stands for the end of a stage, so it includes `cap`.
    episodes
        The episodes in each arena, in the balanced sample. Further ones make up for any that are too short.
    rows_per_episode
        The evenly spaced steps that are kept of each.
    test_sets
        Names, each with a list of tasks that several studies can share. Each is one more balanced sample,
        of the `end` checkpoint.
    """

    checkpoints: Annotated[list[CheckpointKind], distinct] = Field(
        list(get_args(CheckpointKind)), min_length=1
    )
    episodes: int = Field(40, ge=1, le=10_000)
    rows_per_episode: int = Field(8, ge=1, le=10_000)
    test_sets: dict[Name, Annotated[list[Task], Field(min_length=1)]] = Field(default_factory=dict)


class Measuring(Section):
    """The `measure` section of an agent study.

    Attributes
    ----------
    samples
        `all`, or a list of `greedy`, `balanced` and the test sets. `[greedy]` skips the surrogates, which are
        most of the cost.
    layers
        How many hidden layers to decompose, from the first. The last of them has the action as its target.
    binning
        Of the hidden layers.
    distance_binning
        Of a ray's distance, which runs from 0 to 1.
    position_binning
        Of the agent's x, y and z.
    gymnasium_binning
        Of a Gymnasium task's observations, and of continuous actions.
    measures
        The redundancy measures.
    orders
        The number of sources in a subset, or `full` for all of them: every ray for `ray-ray`, and those with
        the position for `ray-position`. Figures show the first order.
    surrogates
        The number of surrogates, which exchange the target between episodes.
    max_subsets
        The limit on the subsets of one layer at one order.
    """

    samples: Annotated[list[Name], distinct, Field(min_length=1)] | Literal["all"] = "all"
    layers: Annotated[int, Field(ge=1, le=32)] | Literal["all"] = "all"
    binning: Binning = Binning()
    distance_binning: Binning = Binning(edges=[0.0, 0.5, 1.0])
    position_binning: Binning = Binning(edges=[0.0, 10.0, 20.0, 30.0, 40.0])
    gymnasium_binning: Binning = Binning(method="quantile", bins=3)
    measures: Measures = Field(["imin", "mmi"])
    orders: Orders = Field([2])
    surrogates: int = Field(99, ge=1, le=100_000)
    max_subsets: MaxSubsets = 5000


class _Network(Section):
    """A sweep's choice: as the settings have it, or the measured layers alone, in actor and critic alike."""

    network: Literal["coded", "described"]


class AgentStudy(Study):
    """A study of `kind: agents`: PPO on one task or a curriculum, decomposed at checkpoints.

    Attributes
    ----------
    kind
        `agents`.
    train
        The tasks, the network and PPO.
    record
        The checkpoints and samples to record.
    measure
        The bins, measures and orders.
    """

    steps_module: ClassVar[str | None] = "infoatoms.studies.agents.steps"
    revisions: ClassVar[dict[Step, int]] = {**Study.revisions, "measure": 4}
    report_module: ClassVar[str] = "infoatoms.studies.agents.figures"
    claims_file: ClassVar[Path | None] = Path(__file__).with_name("claims.yaml")
    about: ClassVar[str] = f"Agents learn tasks by reinforcement (PPO). {FIGURE_NUMBERS}"
    terms: ClassVar[dict[str, str]] = TERMS

    kind: Literal["agents"] = "agents"
    train: Training = Training()
    record: Recording = Recording()
    measure: Measuring = Field(Measuring(), validate_default=True)

    @property
    def recorded_samples(self) -> list[str]:
        return [GREEDY, BALANCED, *(self.record.test_sets if "end" in self.record.checkpoints else [])]

    @property
    def measured_samples(self) -> list[str]:
        chosen = self.measure.samples
        return [name for name in self.recorded_samples if chosen == "all" or name in chosen]

    @property
    def measured_widths(self) -> list[int]:
        return self.train.widths[: None if self.measure.layers == "all" else self.measure.layers]

    def describe(self) -> str:
        return describe_tasks([stage.task for stage in self.train.stages])

    def preferred_methods(self) -> dict[str, list[str]]:
        samples = [GREEDY, BALANCED, *sorted(self.record.test_sets)]
        return {**thesis_preferences(self.measure.measures, self.measure.orders), "sample": samples}

    def controls(self) -> dict[str, dict[str, Any]]:
        return {"balanced": {"sample": BALANCED, "estimator": "corrected"}}

    def usual_analysis(self) -> dict[str, Any]:
        return ANALYSIS

    def sweep_factors(self) -> list[str]:
        return [*NETWORK_FACTORS, "network"]

    def varied(self, factors: Mapping[str, Any]) -> Self:
        """Width and depth are the measured layers'. A `described` network has no others."""
        is_coded = (
            validated(_Network, [("", {"network": factors.get("network", "coded")})]).network == "coded"
        )
        train = swept_network(self.measured_widths, factors)
        measure: dict[str, Any] = {"samples": [GREEDY]}
        if self.measure.layers != "all":
            widths, depth = train.get("widths", self.measured_widths), len(self.measured_widths)
            measure["layers"] = len(widths)
            train["widths"] = widths + (self.train.widths[depth:] if is_coded else [])
            if (critic := self.train.critic_widths) and critic[:depth] == self.measured_widths:
                train["critic_widths"] = widths + critic[depth:]
        if not is_coded:
            train["critic_widths"] = None
        return changed(self, {"train": train, "measure": measure})

    def idle_settings(self) -> Iterator[tuple[str, str]]:
        if self.measured_samples == [GREEDY]:
            yield "measure.surrogates", "only the greedy sample is measured"
        if self.train.in_arenas:
            yield "measure.gymnasium_binning", "the tasks are arenas"
            most = max(*self.measured_widths, 2 * self.train.rays_per_side + 2)  # the rays and the position
            if too_high := [order for order in self.measure.orders if order != "full" and order > most]:
                yield "measure.orders", f"no layer has {min(too_high)} sources"
        else:
            rays = "train.rays_per_side", "train.ray_max_degrees"
            for path in (*rays, "measure.distance_binning", "measure.position_binning"):
                yield path, "the tasks are no arenas"

    @field_validator("measure")
    @classmethod
    def _binning_suits(cls, measure: Measuring, info: ValidationInfo) -> Measuring:
        if train := info.data.get("train"):
            return measure.model_copy(update={"binning": measure.binning.suited_to(train.activation, info)})
        return measure

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        tasks = [stage.task for stage in self.train.stages]
        tasks += [task for test_set in self.record.test_sets.values() for task in test_set]
        if len(set(map(_kind_of_task, tasks))) > 1:
            raise ValueError("one network cannot play both arenas and Gymnasium tasks; use one kind")
        if {GREEDY, BALANCED} & {name.lower() for name in self.record.test_sets}:
            raise ValueError(f"`{GREEDY}` and `{BALANCED}` are taken; give the test set another name")
        if not {"initial", "end"} & set(self.record.checkpoints):
            raise ValueError("record.checkpoints needs `initial` or `end`, since a seed may have no other")
        if self.measure.samples != "all" and set(self.measure.samples) - set(self.recorded_samples):
            raise ValueError(
                f"measure.samples must be among those recorded: {', '.join(self.recorded_samples)}"
            )
        return self

    def user_inputs(self, step: Step) -> UserInputs:
        """Arena files need no entry: their text is in the settings."""
        tasks = [stage.task for stage in self.train.stages]
        tested = [task for test_set in self.record.test_sets.values() for task in test_set]
        used = {"train": tasks, "record": tasks + tested, "measure": []}[step]
        return user_inputs([task for task in used if isinstance(task, GymnasiumTask)])

    def relative_cost(self) -> float:
        return self.train.max_steps * len(self.train.stages) * sum(self.train.widths) / 1e7
