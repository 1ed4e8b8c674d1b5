"""Many small classifiers of one shape, trained at once as a single batched torch model."""

from __future__ import annotations

import json
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from infoatoms.errors import InputError
from infoatoms.files import atomic_path, check_format_version
from infoatoms.networks.activations import ACTIVATIONS

FORMAT_VERSION = 1
# Each updates a weight from its own history alone, so networks that share an optimiser stay independent.
OPTIMISERS = {
    "adam": lambda weights, rate: torch.optim.Adam(weights, rate, fused=True),
    "adamw": lambda weights, rate: torch.optim.AdamW(weights, rate, fused=True),
    "rmsprop": lambda weights, rate: torch.optim.RMSprop(weights, rate),
    "sgd": lambda weights, rate: torch.optim.SGD(weights, rate, momentum=0.9, fused=True),
}
# torch rounds the leftover of a vectorised loop differently. With the batch padded to a multiple of
# this there is no leftover, and a network gets the same bits wherever in the batch it stands.
LANES = 16
MASK_VALUES_PER_DRAW = 20_000


@dataclass(frozen=True)
class Architecture:
    inputs: int
    hidden: tuple[int, ...]
    classes: int
    activation: str = "relu"

    def network(self) -> nn.Sequential:
        """One network, without dropout. `layer1`, `layer2`... are its activations; `logits` is last."""
        modules: OrderedDict[str, nn.Module] = OrderedDict()
        for depth, (fan_in, width) in enumerate(pairwise((self.inputs, *self.hidden)), start=1):
            modules[f"linear{depth}"] = nn.Linear(fan_in, width)
            modules[f"layer{depth}"] = ACTIVATIONS[self.activation]()
        modules["logits"] = nn.Linear(self.hidden[-1], self.classes)
        return nn.Sequential(modules)


@dataclass(frozen=True)
class Member:
    seed: int
    dropout: float
    labels: tuple[int, ...]  # its class for each input row


class Ensemble(nn.Module):
    """The members' weights, stacked. A seed fixes a member's initial weights and its dropout masks."""

    def __init__(self, architecture: Architecture, members: Sequence[Member]) -> None:
        super().__init__()
        self.architecture, self.size = architecture, len(members)
        self.members = [*members, *[members[0]] * (-len(members) % LANES)]
        self.activation = ACTIVATIONS[architecture.activation]()
        self.generators: dict[int, torch.Generator] = {}
        starts = {}
        for seed in dict.fromkeys(member.seed for member in members):
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(seed)
                starts[seed] = architecture.network().state_dict()
                self.generators[seed] = torch.Generator().set_state(torch.get_rng_state())
        self.names = list(starts[members[0].seed])
        # A bias is kept as a column, and activations as (member, unit, row), so no step transposes.
        stacks = [torch.stack([starts[member.seed][name] for member in self.members]) for name in self.names]
        self.stacks = nn.ParameterList(torch.atleast_3d(stack) for stack in stacks)
        self.layers = list(zip(list(self.stacks)[::2], list(self.stacks)[1::2], strict=True))

    def forward(self, inputs: Tensor, masks: Sequence[Tensor] | None = None) -> Tensor:
        """Logits as (member, class, row), from inputs as (member, input, row)."""
        signal = inputs
        for depth, (weight, bias) in enumerate(self.layers[:-1]):
            signal = torch.baddbmm(bias, weight, signal)
            signal = self.activation(signal * masks[depth] if masks else signal)
        weight, bias = self.layers[-1]
        return torch.baddbmm(bias, weight, signal)

    def state_of(self, member: int) -> dict[str, Tensor]:
        """A copy of one member's weights, as the state dict of `architecture.network()`."""
        return {
            name: (stack[member, :, 0] if name.endswith("bias") else stack[member]).detach().clone()
            for name, stack in zip(self.names, self.stacks, strict=True)
        }

    def fit(
        self, rows: Tensor, stops: Sequence[int], learning_rate: float, optimiser: str = "adam"
    ) -> Iterator[tuple[int, Tensor, Tensor]]:
        """Train on all of `rows` (row, input) each epoch, by cross-entropy.

        Pauses at each epoch in `stops`, ascending, to yield it with every member's loss and accuracy,
        dropout off.
        """
        inputs = rows.T.float().repeat(len(self.members), 1, 1)
        labels = torch.tensor([member.labels for member in self.members])
        stepper = OPTIMISERS[optimiser](self.parameters(), learning_rate)
        masks = self._dropout_masks(len(rows))
        scale = torch.tensor(1 / len(rows))  # each member's own mean, whatever the size of the batch
        for done, stop in pairwise([0, *stops]):
            for _ in range(stop - done):
                loss = nn.functional.cross_entropy(self(inputs, next(masks)), labels, reduction="sum")
                loss.backward(scale)
                stepper.step()
                for layer in self.layers:
                    layer[0].grad = layer[1].grad = None
            with torch.no_grad():
                logits = self(inputs)
            losses = nn.functional.cross_entropy(logits, labels, reduction="none").mean(1)
            yield stop, losses[: self.size], (logits.argmax(1) == labels).float().mean(1)[: self.size]

    def _dropout_masks(self, rows: int) -> Iterator[Sequence[Tensor]]:
        """For each epoch, a scaled mask per hidden layer. Drawn many epochs at a time, for speed."""
        hidden = self.architecture.hidden
        epochs = max(1, MASK_VALUES_PER_DRAW // (sum(hidden) * rows))
        dropout = torch.tensor([member.dropout for member in self.members]).reshape(-1, 1, 1)
        position = torch.tensor([list(self.generators).index(member.seed) for member in self.members])
        while True:
            layers = []
            for width in hidden:
                draws = [torch.rand(epochs, width, rows, generator=each) for each in self.generators.values()]
                uniform = torch.stack(draws, 1).index_select(1, position)
                layers.append(uniform.ge_(dropout).div_(1 - dropout).unbind())
            yield from zip(*layers, strict=True)


def save_history(path: Path, architecture: Architecture, history: dict[int, dict[str, Tensor]]) -> None:
    """Store one network's weights at several epochs, as safetensors."""
    tensors = {f"{epoch}/{name}": value for epoch, state in history.items() for name, value in state.items()}
    description = json.dumps({"format_version": FORMAT_VERSION, "architecture": asdict(architecture)})
    with atomic_path(path) as scratch:
        scratch.write_bytes(safetensors.torch.save(tensors, metadata={"infoatoms": description}))


def load_history(path: Path | str) -> dict[int, nn.Sequential]:
    """The network at each stored epoch, ascending."""
    try:
        with safe_open(path, "pt") as stored:
            description = json.loads((stored.metadata() or {}).get("infoatoms", "{}"))
            check_format_version(description.get("format_version"), FORMAT_VERSION, Path(path))
            states: dict[int, dict[str, Tensor]] = {}
            for key in stored.keys():  # noqa: SIM118 (not a dict)
                epoch, name = key.split("/")
                states.setdefault(int(epoch), {})[name] = stored.get_tensor(key)
    except SafetensorError as error:
        raise InputError(f"{path} is damaged ({error}). Run its study again to restore it.") from error
    with torch.device("meta"):  # draws no initial weights, so the caller's random state is untouched
        networks = {epoch: Architecture(**description["architecture"]).network() for epoch in sorted(states)}
    for epoch, network in networks.items():
        network.load_state_dict(states[epoch], assign=True)
    return networks
