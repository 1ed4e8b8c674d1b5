"""The settings of a study of one causal language model's attention heads."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from infoatoms.experiment import Section, Study, UserInputs


class Model(Section):
    model: str  # a name on the Hugging Face Hub, or a folder
    device: str = "cpu"
    dtype: Literal["float32", "bfloat16"] = "float32"


class Generation(Section):
    attention: str  # a glob of the attention modules
    prompts: str = "prompts.yaml"
    tokens: int = Field(ge=2)
    top_k: int = Field(ge=0)  # sample among this many likeliest tokens, or with 0 among all


class Measurement(Section):
    surrogates: int = Field(ge=1)
    silenced_shares: list[Annotated[float, Field(gt=0, lt=1)]] = Field(min_length=1)
    random_orders: int = Field(ge=1)
    scored_tokens: int = Field(ge=1)  # the start of each response, on which harm is measured


class SynergisticCore(Study):
    steps_module = "core_steps"
    report_module = "core_figures"
    about = (
        "A language model answers prompts, and its attention heads are ranked by the ΦID of their outputs' "
        "norms. Each seed has its own prompts, sampled tokens, untrained weights and random heads."
    )
    terms: ClassVar = {
        "own-dynamics": "Heads are ranked by what their atoms have beyond chance, where one head of each "
        "pair is read from another prompt."
    }

    train: Model
    record: Generation
    measure: Measurement

    def describe(self):
        return f"The model is {self.train.model}."

    def user_inputs(self, step):
        folder = (self.train.model,) if Path(self.train.model).is_dir() else ()
        return UserInputs({"train": folder, "record": (self.record.prompts,), "measure": ()}[step])

    def preferred_methods(self):
        return {"estimator": ["plugin"]}

    def controls(self):
        return {"own-dynamics": {"estimator": "excess"}}
