"""Watching torch's operations, and applying each one's rule."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from infoatoms.errors import MissingPackageError
from infoatoms.networks.tracing import layer_rules, shape_rules
from infoatoms.networks.tracing.axes import Trace, size_of
from infoatoms.networks.tracing.ledger import Ledger

Rule = Callable[..., Trace | list[Trace] | None]


def _by_name(names: dict[Rule, str]) -> dict[str, Rule]:
    return {name: rule for rule, text in names.items() for name in text.split()}


# These apply even to a tensor without a trace. Names are without their leading and trailing underscores.
LAYER_RULES = _by_name(
    {
        layer_rules.linear: "linear bilinear",
        layer_rules.convolution: "conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d",
        layer_rules.channel_norm: "batch_norm instance_norm group_norm",
        layer_rules.layer_norm: "layer_norm rms_norm",
        layer_rules.recurrent: "lstm gru rnn_tanh rnn_relu",
        layer_rules.cell: "lstm_cell gru_cell rnn_tanh_cell rnn_relu_cell",
        layer_rules.multi_head_attention: "multi_head_attention_forward",
        layer_rules.pack: "pack_padded_sequence",
        layer_rules.loss: "cross_entropy nll_loss",
        shape_rules.append_axes: "embedding one_hot",
    }
)
RULES = LAYER_RULES | _by_name(
    {
        layer_rules.matrix_product: "matmul mm bmm addmm baddbmm",
        layer_rules.einsum: "einsum",
        layer_rules.attention: "scaled_dot_product_attention",
        layer_rules.softmax: "softmax",
        layer_rules.unpack: "pad_packed_sequence",
        shape_rules.broadcast: """add sub rsub subtract mul multiply div rdiv divide true_divide pow lerp
            addcmul addcdiv maximum minimum where masked_fill eq ne lt le gt ge and or iand ior logical_and
            logical_or copy expand expand_as broadcast_to""",
        shape_rules.reshape: "view view_as reshape reshape_as flatten unflatten ravel squeeze",
        shape_rules.probed: """permute transpose swapaxes swapdims movedim moveaxis t T mT H mH adjoint rot90
            permute_copy transpose_copy unsqueeze sum mean nansum nanmean prod std var max min amax amin
            median argmax argmin any all logsumexp norm linalg_norm linalg_vector_norm""",
        shape_rules.concatenate: "cat concat concatenate",
        shape_rules.scrambled: "as_strided tensordot",
        shape_rules.windows: "unfold",
        shape_rules.stack: "stack",
        shape_rules.flip: "flip",
        shape_rules.accumulate: "cumsum cumprod cummax cummin logcumsumexp",
        shape_rules.select: "select index_select",
        shape_rules.unbind: "unbind",
        shape_rules.index_into: "getitem",
        shape_rules.assign: "setitem",
    }
)
# These take only a type and a device from their operand.
UNRELATED = {"new", "new_zeros", "new_ones", "new_empty", "new_full", "new_tensor"}


class Tracer(TorchFunctionMode):
    """While it is entered, `ledger` learns the axes of each tensor that this thread computes."""

    def __init__(self, ledger: Ledger) -> None:
        if torch.__version__ < "2.4":  # it hides `x[i]` from modes, so a model's sort would go unseen
            raise MissingPackageError(
                f"Hooking a model needs torch 2.4 or later, not {torch.__version__}: "
                "run `pip install --upgrade torch`.",
                name="torch",
            )
        super().__init__()
        self.ledger, self.is_paused = ledger, False

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For our own work inside a hook."""
        was_paused, self.is_paused = self.is_paused, True
        try:
            yield
        finally:
            self.is_paused = was_paused

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        result = func(*args, **kwargs)
        if self.is_paused:
            return result
        if isinstance(result, Tensor):
            self._follow(func, (result,), args, kwargs)
        elif func is Tensor.__setitem__:
            self._follow(func, args[:1], args, kwargs)
        elif isinstance(result, tuple | list) and result and isinstance(result[0], Tensor):
            self._follow(func, result, args, kwargs)
        return result

    def _follow(self, func: Any, results: Any, args: Any, kwargs: dict[str, Any]) -> None:
        ledger, name = self.ledger, getattr(func, "__name__", "")
        name = (func.__self__.__name__ if name == "__get__" else name).strip("_")
        first = _first_trace(ledger, (*args, *kwargs.values()))
        if name in UNRELATED or (first is None and name not in LAYER_RULES):
            return
        # A form of a call that its rule does not know costs the trace, never the user's forward pass.
        with suppress(TypeError, ValueError, LookupError, ArithmeticError, RuntimeError):
            if name in RULES:
                traces = RULES[name](ledger, func, results[0], *args, **kwargs)
            else:
                first = ledger.get(args[0]) if args else first
                results = [result for result in results if isinstance(result, Tensor)]
                traces = first and [shape_rules.kept(first, result.shape) for result in results]
            each = traces if isinstance(traces, list) else [traces] * len(results)
            for result, trace in zip(results, each, strict=False):
                if trace is not None and isinstance(result, Tensor):
                    fits = tuple(map(size_of, trace.dims)) == result.shape
                    ledger.put(result, trace if fits else shape_rules.by_size(trace, result.shape))


def _first_trace(ledger: Ledger, values: Any) -> Trace | None:
    for value in values:
        if trace := _first_trace(ledger, value) if type(value) in (tuple, list) else ledger.get(value):
            return trace
    return None
