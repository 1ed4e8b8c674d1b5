"""Following a model as it generates: a row for each token, from the forward pass that chose it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from infoatoms.errors import InputError
from infoatoms.networks import decoding_loops
from infoatoms.networks.activity import Activity
from infoatoms.networks.capture import Capture
from infoatoms.networks.steps import Steps
from infoatoms.networks.tracing.axes import new_dim


@dataclass
class Generated:
    """What one batch generated. Each activity is (sequences, steps, units)."""

    activities: dict[str, Activity]
    tokens: torch.Tensor  # (sequences, steps)
    prompts: np.ndarray  # for each sequence, the place of its prompt in the batch


@dataclass
class _Run:
    """One call of `generate`, or one loop."""

    sequences_per_prompt: int = 1
    steps: list[dict[str, Activity]] = field(default_factory=list)  # each (sequences, units)
    tokens: list[torch.Tensor] = field(default_factory=list)
    has_ended: list[torch.Tensor] = field(default_factory=list)  # with that step's token

    def is_real(self) -> list[torch.Tensor]:
        """For each step, the sequences that had not ended before it."""
        before = torch.stack([torch.zeros_like(self.has_ended[0]), *self.has_ended[:-1]])
        return list(~before.cummax(0).values)


class Generation:
    """Notices when a batch makes the model generate, and then takes each forward pass as a step."""

    def __init__(self, model: nn.Module, capture: Capture, stack: ExitStack) -> None:
        self._model, self._capture = model, capture
        generators = [module for module in model.modules() if hasattr(type(module), "_get_stopping_criteria")]
        for module in {model, *generators}:
            hook = module.register_forward_pre_hook(self._before_pass, with_kwargs=True, prepend=True)
            stack.enter_context(hook)
        stack.enter_context(model.register_forward_hook(self._after_pass))
        # Only its stopping criteria see every token that `generate` picks, and know which sequences go on.
        for module in generators:
            _wrap(module, "_get_stopping_criteria", partial(self._watched_criteria, module), stack)
            _wrap(module, "_get_candidate_generator", _refuse_assistance, stack)
        self.start(None)

    def start(self, batch: Any) -> None:
        self._batch = batch
        self._runs: list[_Run] = []
        self._generator: nn.Module | None = None  # the module whose `generate` was called last
        self._n_passes = 0  # since it chose a token
        self._fed: torch.Tensor | None = None  # the tokens of the latest pass
        self._output: Any = None

    def _before_pass(self, module: nn.Module, args: Any, kwargs: Mapping[str, Any]) -> None:
        with self._capture.tracer.paused():
            tokens = decoding_loops.tokens_fed(args, kwargs)
            if module is self._generator:
                self._n_passes += 1
            elif module is not self._model or self._generator is not None:
                return
            else:
                self._follow_loop(tokens, (args, kwargs))
            self._fed, self._output = None if tokens is None else tokens.clone(), None
        self._capture.start_pass((args, kwargs), tokens, is_step=bool(self._runs))

    def _after_pass(self, _: nn.Module, args: Any, output: Any) -> None:
        self._output = output

    def _follow_loop(self, tokens: torch.Tensor | None, inputs: Any) -> None:
        if tokens is not None and decoding_loops.continues(
            tokens, inputs, self._fed, self._output, self._batch
        ):
            if hasattr(self._model, "can_generate") and not self._model.can_generate():  # type: ignore[operator]
                raise InputError(
                    f"A {type(self._model).__name__} does not show where the generated sequences end. "
                    "Record the whole model, with its language-model head."
                )
            self._runs = self._runs or [_Run()]
            self._runs[0].steps.append(self._capture.take_step(len(tokens)))
            self._runs[0].tokens.append(tokens[:, -1].to("cpu", copy=True))
        elif self._runs:
            raise decoding_loops.unfollowable("A call of the model does not continue the sequences before it")

    def _watched_criteria(
        self, module: nn.Module, original: Any, generation_config: Any, *args: Any, **rest: Any
    ) -> Any:
        if (generation_config.num_beams or 1) > 1:
            raise decoding_loops.unfollowable("Beam search moves sequences between rows and discards most")
        criteria = original(generation_config, *args, **rest)
        run = _Run(generation_config.num_return_sequences or 1)
        self._runs.append(run)
        self._generator, self._n_passes = module, 0
        reads_in_chunks = getattr(generation_config, "prefill_chunk_size", None) is not None
        note = partial(self._note_token, run, reads_in_chunks)

        class Watched(type(criteria)):  # type: ignore[misc]
            def __call__(self, input_ids: torch.Tensor, *args: Any, **kwargs: Any) -> torch.Tensor:
                note(input_ids, has_ended := super().__call__(input_ids, *args, **kwargs))
                return has_ended

        return Watched(criteria)

    def _note_token(
        self, run: _Run, reads_in_chunks: bool, ids: torch.Tensor, has_ended: torch.Tensor
    ) -> None:
        if self._n_passes != 1 and (run.steps or not reads_in_chunks):
            raise decoding_loops.unfollowable(
                f"The model ran {self._n_passes} times for one token, as with `guidance_scale`"
            )
        self._n_passes = 0
        run.steps.append(self._capture.take_step(len(ids)))
        run.tokens.append(ids[:, -1].to("cpu", copy=True))
        run.has_ended.append(has_ended.to("cpu", copy=True))

    def finish(self, returned: Any) -> Generated | None:
        """None if the batch generated nothing."""
        if self._generator is None:
            if not self._runs and not decoding_loops.is_one_longer(returned, self._fed):
                return None
            self._finish_loop(returned)
        runs = self._runs
        names = self._capture.names_in_all([step for run in runs for step in run.steps])
        is_real = _by_sequence([run.is_real() for run in runs])
        steps = Steps(new_dim(is_real.shape[1]), is_flat=False, come_first=False)
        activities = {}
        for name in names:
            layer = runs[0].steps[0][name].layer
            values = _by_sequence([[step.pop(name).values for step in run.steps] for run in runs])
            activities[name] = Activity(values, layer, steps, is_real)
        repeats = [
            run.sequences_per_prompt
            for run in runs
            for _ in range(len(run.has_ended[0]) // run.sequences_per_prompt)
        ]
        tokens = _by_sequence([run.tokens for run in runs])
        return Generated(activities, tokens, np.repeat(np.arange(len(repeats)), repeats))

    def _finish_loop(self, returned: Any) -> None:
        """The last token is never fed to the model, so only what the loop returns can show it."""
        assert self._fed is not None
        (run,) = self._runs = self._runs or [_Run()]
        run.steps.append(self._capture.take_step(len(self._fed)))
        run.tokens = decoding_loops.tokens_returned(returned, run.tokens, len(self._fed))
        del run.steps[len(run.tokens) :]  # a last pass that chose nothing
        run.has_ended = decoding_loops.ends(self._model, run.tokens)


def _by_sequence(runs: list[list[torch.Tensor]]) -> torch.Tensor:
    """(sequences, steps, ...), from each run's steps."""
    return pad_sequence([one for steps in runs for one in torch.stack(steps, dim=1)], batch_first=True)


def _wrap(module: nn.Module, name: str, wrapper: Callable[..., Any], stack: ExitStack) -> None:
    """Until `stack` closes, the method's calls go to `wrapper`, with the method as its first argument."""
    if hasattr(module, name):
        own = vars(module)
        stack.callback(partial(own.__setitem__, name, own[name]) if name in own else partial(own.pop, name))
        own[name] = partial(wrapper, getattr(module, name))


def _refuse_assistance(*args: Any, **kwargs: Any) -> None:
    raise decoding_loops.unfollowable("Assisted decoding tries several tokens in one pass")
