"""Settings of a study of order and width: a logic-gate study, repeated at several widths."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from infoatoms.experiment.base import Study
from infoatoms.experiment.sections import distinct
from infoatoms.studies.gates.settings import MAX_WIDTH, GateStudy, Measuring, Training
from infoatoms.studies.thesis import thesis_preferences


class ScaledTraining(Training):
    """The `train` section of a study of orders: that of a study of gates, and one key more.

    Attributes
    ----------
    scales
        Each multiplies the `widths`, up to 1,024 units.
    """

    scales: Annotated[list[Annotated[int, Field(ge=1)]], distinct] = Field([1, 2, 4, 8], min_length=1)

    def at_scale(self, scale: int) -> Training:
        """The same training, with every hidden layer `scale` times as wide."""
        widths = [width * scale for width in self.widths]
        return Training.model_validate(self.model_dump(exclude={"scales"}) | {"widths": widths})

    @model_validator(mode="after")
    def _widest_is_allowed(self) -> Self:
        if (widest := max(self.widths) * max(self.scales)) > MAX_WIDTH:
            raise ValueError(
                f"widths times scales make a layer of {widest} units, above the limit of {MAX_WIDTH}"
            )
        return self


class NumberedOrders(Measuring):
    """The `measure` section of a study of orders: that of a study of gates, but for its `orders`.

    Attributes
    ----------
    orders
        Two numbers or more, none above the width of the narrowest layer.
    """

    orders: Annotated[list[Annotated[int, Field(ge=2)]], distinct] = Field(  # type: ignore[assignment]
        [2, 3, 4, 5, 6, 7, 8], min_length=2
    )


class OrderStudy(Study):
    """A study of `kind: orders`: networks of several widths learn gates, and are measured at each order.

    Beside the tables of a study of gates it writes `concentration`, with a row for each layer of each
    network. There `centre` is the mean order, weighted by synergy; `peak` is the order with most; and `lead`
    is the lowest order's synergy less the greatest at any other, in bits.

    Attributes
    ----------
    train
        The gates, the networks, and the scales of their widths.
    measure
        How their layers are decomposed.
    """

    steps_module: ClassVar[str | None] = "infoatoms.studies.orders.steps"
    report_module: ClassVar[str] = "infoatoms.studies.orders.figures"
    seeds_per_unit: ClassVar[int] = 8
    claims_file: ClassVar[Path | None] = Path(__file__).with_name("claims.yaml")
    about: ClassVar[str] = (
        "Networks of several widths learn gates of many bits, and are measured at each order."
    )
    terms: ClassVar[dict[str, str]] = {
        "parity": "The task of saying whether an odd number of input bits are 1.",
        "majority": "The task of saying whether most input bits are 1.",
    }

    kind: Literal["orders"] = "orders"
    train: ScaledTraining = ScaledTraining()
    measure: NumberedOrders = Field(NumberedOrders(), validate_default=True)

    @field_validator("measure")
    @classmethod
    def _binnings_suit(cls, measure: NumberedOrders, info: ValidationInfo) -> NumberedOrders:
        return measure.suited_to(train.activation, info) if (train := info.data.get("train")) else measure

    @model_validator(mode="after")
    def _orders_fit(self) -> Self:
        # Or the narrowest networks would have their centre taken over fewer orders than the rest.
        narrowest = min(self.train.widths) * min(self.train.scales)
        if (highest := max(self.measure.orders)) > narrowest:
            raise ValueError(f"order {highest} needs more units than the narrowest layer has, {narrowest}")
        return self

    def parts(self) -> dict[str, GateStudy]:
        return {
            f"x{scale}": GateStudy(train=self.train.at_scale(scale), measure=self.measure)
            for scale in self.train.scales
        }

    def preferred_methods(self) -> dict[str, list[str]]:
        return thesis_preferences(self.measure.measures, self.measure.orders)

    def relative_cost(self) -> float:
        return self.train.epochs * sum(self.train.scales) / 3000
