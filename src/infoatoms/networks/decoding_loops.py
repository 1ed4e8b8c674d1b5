"""Recognising a hand-written decoding loop by what it feeds the model and what it returns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch import nn

from infoatoms.errors import InputError
from infoatoms.networks.tracing.ledger import leaves


def unfollowable(reason: str) -> InputError:
    return InputError(
        f"{reason}, so a row cannot be given to each generated token. Use greedy decoding or sampling; a "
        "loop of your own decodes one batch, keeps its rows and returns their tokens. Or generate first and "
        "record the finished sequences, with `labels` of -100 on the prompts and padding."
    )


def _as_tokens(value: Any) -> torch.Tensor | None:
    is_tokens = isinstance(value, torch.Tensor) and value.dtype in (torch.int32, torch.int64)
    return value if is_tokens and value.ndim == 2 and value.numel() else None


def tokens_fed(args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> torch.Tensor | None:
    """The (sequences, positions) that a call of a language model reads."""
    named = [kwargs[name] for name in ("decoder_input_ids", "input_ids") if name in kwargs]
    return _as_tokens(next(iter([*named, *args, *kwargs.values()]), None))


def continues(
    tokens: torch.Tensor, inputs: Any, before: torch.Tensor | None, output: Any, batch: Any
) -> bool:
    """Whether a call adds a token to the last call's: after them, or alone with the state that it gave."""
    if before is None or len(tokens) != len(before):
        return False
    given = [part for part in leaves(batch) if isinstance(part, torch.Tensor)]
    if any(tokens is part or tokens._base is part for part in given):
        return False  # read from the data, not generated
    if (n_old := tokens.shape[1] - 1) == 0:
        return not set(_states(inputs)).isdisjoint(_states(output))
    return n_old >= before.shape[1] - 1 and torch.equal(tokens[:, :-1], before[:, -n_old:])


def _states(value: Any) -> Iterator[int]:
    """The identities of the tensors and caches in nested containers."""
    if isinstance(value, Mapping | tuple | list):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _states(part)
    elif not isinstance(value, int | float | str | None):
        yield id(value)


def _sequences(returned: Any) -> torch.Tensor | None:
    """The first tokens among what a loop returns, which may be a tensor for each step."""
    parts = [part for part in leaves(returned) if isinstance(part, torch.Tensor)]
    if len({part.shape for part in parts}) == 1 and parts[0].shape[1:] in ((), (1,)):
        parts = [torch.column_stack(parts)]
    return next((part for part in parts if _as_tokens(part) is not None), None)


def is_one_longer(returned: Any, fed: torch.Tensor | None) -> bool:
    """A loop that ended after its first token."""
    sequences = _as_tokens(returned)
    return fed is not None and sequences is not None and torch.equal(sequences[:, :-1].cpu(), fed.cpu())


def tokens_returned(returned: Any, fed: list[torch.Tensor], n_sequences: int) -> list[torch.Tensor]:
    """Each step's tokens, once they are seen to be those that the model was fed after the prompt."""
    sequences = _sequences(returned)
    if sequences is None:
        raise unfollowable("The decoding loop returns no tokens, as a tensor of (sequences, positions)")
    columns = list(sequences.cpu().unbind(1))
    for tokens in (columns[-len(fed) - 1 :], columns[-len(fed) :]):  # the second, if it fed the last one too
        if len(sequences) == n_sequences and len(tokens) >= len(fed) and all(map(torch.equal, tokens, fed)):
            return tokens
    raise unfollowable("The decoding loop returns other tokens than it fed the model, as beam search does")


def ends(model: nn.Module, tokens: list[torch.Tensor]) -> list[torch.Tensor]:
    """For each step, the sequences whose token is the model's end token with only padding after it."""
    settings, chosen = getattr(model, "generation_config", None), torch.stack(tokens, dim=1)

    def is_special(name: str) -> torch.Tensor:
        ids = getattr(settings, name, None)
        return torch.isin(chosen, torch.as_tensor(-1 if ids is None else ids, device=chosen.device))

    is_end = is_special("eos_token_id")
    only_padding_follows = (is_end | is_special("pad_token_id")).flip(1).cummin(1).values.flip(1)
    return list((is_end & only_padding_follows).unbind(1))
