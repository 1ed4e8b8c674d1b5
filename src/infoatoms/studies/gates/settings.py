"""Settings of a logic-gate study. The defaults are the thesis's."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from infoatoms.experiment.analysis import ControlBinnings, MaxSubsets, Measures, Orders
from infoatoms.experiment.base import Study
from infoatoms.experiment.binning import Binning
from infoatoms.experiment.checking import changed
from infoatoms.experiment.sections import Name, Section, distinct
from infoatoms.studies.thesis import (
    ANALYSIS,
    FIGURE_NUMBERS,
    NETWORK_FACTORS,
    TERMS,
    swept_network,
    thesis_preferences,
)

MAX_GATE_INPUTS = 10
MAX_WIDTH = 1024


def _is_truth_table(outputs: list[int]) -> list[int]:
    if len(outputs) not in [2**inputs for inputs in range(2, MAX_GATE_INPUTS + 1)]:
        raise ValueError(
            f"a truth table has one output for each pattern of 2 to {MAX_GATE_INPUTS} bits, "
            f"so 4, 8, 16... of them, not {len(outputs)}"
        )
    return outputs


# The output for 00, 01, 10, 11 and so on.
TruthTable = Annotated[list[Annotated[int, Field(ge=0, lt=1024)]], AfterValidator(_is_truth_table)]


def n_inputs(truth_table: list[int]) -> int:
    return len(truth_table).bit_length() - 1


class Training(Section):
    """The `train` section of a study of logic gates.

    Each hidden layer is a linear map, dropout and the activation. An epoch is one step on the whole truth
    table, by cross-entropy.

    Attributes
    ----------
    gates
        For each gate by name, its outputs for the inputs 00, 01, 10, 11 and so on. A gate has 2 to 10 input
        bits, and its outputs are classes from 0.
    dropouts
        The shares of hidden units that are silenced in training. Each makes a condition with each gate,
        named like `xor-p0.1`.
    widths
        The units of each hidden layer.
    activation
        That of the hidden layers: `relu`, `leaky_relu`, `elu`, `gelu`, `tanh` or `sigmoid`.
    optimiser
        `adam`, `adamw`, `rmsprop`, or `sgd` with a momentum of 0.9.
    learning_rate
        The optimiser's step size.
    epochs
        How long each network trains.
    checkpoints
        How many times the weights are kept and measured, more often early on.
    """

    gates: dict[Name, TruthTable] = Field({"unq": [0, 0, 1, 1], "xor": [0, 1, 1, 0]}, min_length=1)
    dropouts: Annotated[list[Annotated[float, Field(ge=0, lt=1)]], distinct] = Field(
        [0.0, 0.1, 0.3, 0.5], min_length=1
    )
    widths: list[Annotated[int, Field(ge=2, le=MAX_WIDTH)]] = Field([10, 10], min_length=1, max_length=32)
    activation: Literal["relu", "leaky_relu", "elu", "gelu", "tanh", "sigmoid"] = "relu"
    optimiser: Literal["adam", "adamw", "rmsprop", "sgd"] = "adam"
    learning_rate: float = Field(0.0003, gt=0)
    epochs: int = Field(15_000, ge=1, le=10_000_000)
    checkpoints: int = Field(9, ge=2, le=1000)


class Measuring(Section):
    """The `measure` section of a study of logic gates.

    Each layer is decomposed with the next layer as the target, and with the network's own answer. The rows
    of a truth table are the whole population, so the values are exact and need no bias correction.

    Attributes
    ----------
    binning
        How hidden activations are cut into classes. The default is the thesis's.
    control_binnings
        Further binnings by name, measured before and after training. They are the claims' controls.
    measures
        Names of redundancy measures. Each is taken at the orders for which it is defined.
    orders
        How many units are taken at once: numbers, or `full`. A layer skips the orders above its width.
    max_subsets
        Past this many subsets of units, the mean is over a seeded sample of that size.
    """

    binning: Binning = Binning()
    control_binnings: ControlBinnings = Field(default_factory=dict)
    measures: Measures = Field(["imin", "mmi"])
    orders: Orders = Field([2, "full"])
    max_subsets: MaxSubsets = 5000

    def suited_to(self, activation: str, info: ValidationInfo) -> Self:
        controls = {name: each.suited_to(activation, info) for name, each in self.control_binnings.items()}
        return self.model_copy(
            update={"binning": self.binning.suited_to(activation, info), "control_binnings": controls}
        )

    def idle_orders(self, training: Training) -> Iterator[str]:
        """Why some order is never measured in these networks, if one is not."""
        most = max(*training.widths, *map(n_inputs, training.gates.values()))
        if too_high := [order for order in self.orders if order != "full" and order > most]:
            yield f"no layer has {min(too_high)} units"


class GateStudy(Study):
    """A study of `kind: gates`: small networks learn truth tables under dropout, as in Proca's thesis.

    Attributes
    ----------
    train
        The gates, the networks and their training.
    measure
        How their layers are decomposed.
    """

    steps_module: ClassVar[str | None] = "infoatoms.studies.gates.steps"
    seeds_per_unit: ClassVar[int] = 10
    report_module: ClassVar[str] = "infoatoms.studies.gates.figures"
    claims_file: ClassVar[Path | None] = Path(__file__).with_name("claims.yaml")
    about: ClassVar[str] = f"Small networks learn logic gates from their truth tables. {FIGURE_NUMBERS}"
    terms: ClassVar[dict[str, str]] = {
        **TERMS,
        "input synergy (of a network)": "Synergy of the input bits about the first hidden layer.",
    }

    kind: Literal["gates"] = "gates"
    train: Training = Training()
    measure: Measuring = Field(Measuring(), validate_default=True)

    @field_validator("measure")
    @classmethod
    def _binnings_suit(cls, measure: Measuring, info: ValidationInfo) -> Measuring:
        return measure.suited_to(train.activation, info) if (train := info.data.get("train")) else measure

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        widest = max(self.train.widths)
        if not any(order == "full" or order <= widest for order in self.measure.orders):
            raise ValueError(f"measure.orders are all above the widest layer's {widest} units; lower one")
        return self

    def idle_settings(self) -> Iterator[tuple[str, str]]:
        return (("measure.orders", reason) for reason in self.measure.idle_orders(self.train))

    def preferred_methods(self) -> dict[str, list[str]]:
        return thesis_preferences(self.measure.measures, self.measure.orders)

    def controls(self) -> dict[str, dict[str, Any]]:
        """The rows are the whole population, so only the binning is in doubt."""
        return {name: {"binning": name} for name in self.measure.control_binnings}

    def usual_analysis(self) -> dict[str, Any]:
        return ANALYSIS

    def sweep_factors(self) -> list[str]:
        return [*NETWORK_FACTORS, "dropout", "optimiser"]

    def varied(self, factors: Mapping[str, Any]) -> Self:
        train = {**swept_network(self.train.widths, factors), "checkpoints": 2}
        if "dropout" in factors:
            train["dropouts"] = [0.0, factors["dropout"]]
        return changed(self.replaced(measure={"control_binnings": {}}), {"train": train})

    def relative_cost(self) -> float:
        return self.train.epochs / 1000


def condition_name(gate: str, dropout: float) -> str:
    return f"{gate}-p{dropout}"
