"""`record` against the bare forward pass, hand-written hooks and, where installed, nnsight."""

import copy
import importlib.util
from collections import OrderedDict
from collections.abc import Callable
from functools import partial

import torch
from torch import nn

import infoatoms as ia
from benchmarks.tables import print_table, ratios
from benchmarks.timing import best_seconds

Batches = list[torch.Tensor]


def as_rows(values: torch.Tensor) -> torch.Tensor:
    """What `record` keeps: a channel's mean, and a row for each step."""
    return values.mean((2, 3)) if values.ndim == 4 else values.flatten(0, -2)


def gathered(per_batch: Callable[[torch.Tensor], dict], batches: Batches) -> dict:
    with torch.no_grad():
        parts = [{name: as_rows(values) for name, values in per_batch(batch).items()} for batch in batches]
    return {name: torch.cat([part[name] for part in parts]).numpy() for name in parts[0]}


def forward_only(model: nn.Module, batches: Batches, layers: list[str]) -> None:
    with torch.no_grad():
        for batch in batches:
            model(batch)


def hand_written(model: nn.Module, batches: Batches, layers: list[str]) -> dict:
    seen = {}
    handles = [
        model.get_submodule(name).register_forward_hook(
            lambda _, __, out, name=name: seen.update({name: out})
        )
        for name in layers
    ]
    result = gathered(lambda batch: (model(batch), seen)[1], batches)
    for handle in handles:
        handle.remove()
    return result


def with_nnsight(model: nn.Module, batches: Batches, layers: list[str]) -> dict:
    import nnsight

    wrapped = nnsight.NNsight(model)

    def per_batch(batch: torch.Tensor) -> dict:
        seen = {}
        with wrapped.trace(batch):
            for name in layers:
                seen[name] = wrapped.get(name).output.save()
        return seen

    return gathered(per_batch, batches)


def cases() -> dict[str, tuple[nn.Module, Batches]]:
    """Each model has the layers `first` and `second`, and a small head."""

    def model(first: nn.Module, second: nn.Module, head: nn.Module) -> nn.Module:
        return nn.Sequential(OrderedDict(first=first, second=second, head=head))

    def mlp(width: int) -> nn.Module:
        hidden = (nn.Sequential(nn.Linear(inputs, width), nn.ReLU()) for inputs in (32, width))
        return model(*hidden, nn.Linear(width, 10))

    convolutions = (nn.Sequential(nn.Conv2d(*sizes), nn.ReLU()) for sizes in ((3, 32, 3), (32, 64, 3, 2)))
    blocks = (nn.TransformerEncoderLayer(128, 4, 512, batch_first=True) for _ in range(2))
    return {
        "MLP, 10 units, 200 batches of 64": (mlp(10), list(torch.randn(200, 64, 32))),
        "MLP, 512 units, 100 batches of 256": (mlp(512), list(torch.randn(100, 256, 32))),
        "CNN, 16 batches of 64 images": (
            model(*convolutions, nn.Conv2d(64, 10, 1)),
            list(torch.randn(16, 64, 3, 32, 32)),
        ),
        "Transformer, 8 batches of 32 x 64 steps": (
            model(*blocks, nn.Linear(128, 10)),
            list(torch.randn(8, 32, 64, 128)),
        ),
    }


def main() -> None:
    torch.set_num_threads(1)
    contenders = {
        "infoatoms": ia.record,
        "Forward pass alone": forward_only,
        "Hand-written hooks": hand_written,
    }
    runs = [contenders]
    if importlib.util.find_spec("nnsight"):  # last, so that importing it cannot slow the others
        runs.append({"infoatoms": ia.record, "nnsight": with_nnsight})
    rows = {}
    for run in runs:
        for title, (model, batches) in cases().items():
            calls = {
                name: partial(call, copy.deepcopy(model).eval(), batches, ["first", "second"])
                for name, call in run.items()
            }
            row = ratios(title, best_seconds(calls, rounds=3), {"nnsight": 2})
            rows[title] = rows.get(title, {}) | row
    print_table(rows.values(), "record")


if __name__ == "__main__":
    main()
