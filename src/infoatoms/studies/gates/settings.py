"""Settings of a logic-gate study. The defaults are the thesis's."""

from __future__ import annotations

from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from infoatoms.studies.base import Name, Section, Study, distinct
from infoatoms.studies.binning import Binning

MAX_GATE_INPUTS = 10
MAIN_BINNING = "main"


def _is_truth_table(outputs: list[int]) -> list[int]:
    if len(outputs) not in [2**inputs for inputs in range(2, MAX_GATE_INPUTS + 1)]:
        raise ValueError(
            f"a truth table has one output for each pattern of 2 to {MAX_GATE_INPUTS} bits, "
            f"so 4, 8, 16... of them, not {len(outputs)}"
        )
    return outputs


# The output for 00, 01, 10, 11 and so on.
TruthTable = Annotated[list[Annotated[int, Field(ge=0, lt=1024)]], AfterValidator(_is_truth_table)]
Order = Annotated[int, Field(ge=2)] | Literal["full"]


class Training(Section):
    gates: dict[Name, TruthTable] = Field({"unq": [0, 0, 1, 1], "xor": [0, 1, 1, 0]}, min_length=1)
    dropouts: Annotated[list[Annotated[float, Field(ge=0, lt=1)]], distinct] = Field(
        [0.0, 0.1, 0.3, 0.5], min_length=1
    )
    widths: list[Annotated[int, Field(ge=2, le=1024)]] = Field([10, 10], min_length=1, max_length=32)
    activation: Literal["relu", "leaky_relu", "elu", "gelu", "tanh", "sigmoid"] = "relu"
    optimiser: Literal["adam", "adamw", "rmsprop", "sgd"] = "adam"
    learning_rate: float = Field(0.0003, gt=0)
    epochs: int = Field(15_000, ge=1, le=10_000_000)
    checkpoints: int = Field(9, ge=2, le=1000)


class Measuring(Section):
    binning: Binning = Binning()
    # Measured at the first and last checkpoints only.
    control_binnings: dict[Name, Binning] = Field(default_factory=dict)
    measures: Annotated[list[Literal["imin", "mmi"]], distinct] = Field(["imin", "mmi"], min_length=1)
    orders: Annotated[list[Order], distinct] = Field([2, "full"], min_length=1)
    # Beyond this many subsets of an order, a seeded sample of them stands for all.
    max_subsets: int = Field(5000, ge=1, le=1_000_000)


class GateStudy(Study):
    steps_module: ClassVar[str] = "infoatoms.studies.gates.steps"
    seeds_per_unit: ClassVar[int] = 10

    kind: Literal["gates"] = "gates"
    train: Training = Training()
    measure: Measuring = Measuring()

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        self.measure.binning.check_suits(self.train.activation)
        if MAIN_BINNING in self.measure.control_binnings:
            raise ValueError(f"`{MAIN_BINNING}` is taken; give the control binning another name")
        widest = max(self.train.widths)
        if not any(order == "full" or order <= widest for order in self.measure.orders):
            raise ValueError(f"measure.orders are all above the widest layer's {widest} units; lower one")
        return self

    def relative_cost(self) -> float:
        return self.train.epochs / 1000


def condition_name(gate: str, dropout: float) -> str:
    return f"{gate}-p{dropout}"
