"""Record a torch function's operations once, and repeat them on the same memory.

On one epoch the step is about a thousand tiny operations, and nearly all its time goes on dispatching them. When shapes
and buffers stay put, views and constants need no repeating, and NumPy does the rest with less overhead. This
is what a CUDA graph does on a GPU. The alternatives cost more: TorchScript is deprecated, `torch.compile`
needs a C++ compiler, and exporting to ONNX takes seconds whenever a stream starts.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import ndtr
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

Call = Callable[[], object]

_SAME_NAME = "abs add bitwise_and bitwise_or cos exp floor_divide isnan log maximum remainder sin sqrt tanh"
_UFUNCS: dict[str, np.ufunc] = {name: getattr(np, name) for name in _SAME_NAME.split()} | {
    "add_": np.add,
    "atan2": np.arctan2,
    "bitwise_not": np.invert,
    "bmm": np.matmul,
    "div": np.divide,
    "eq": np.equal,
    "ge": np.greater_equal,
    "gt": np.greater,
    "lt": np.less,
    "mm": np.matmul,
    "mul": np.multiply,
    "neg": np.negative,
    "round": np.rint,
    "sub": np.subtract,
}
_REDUCTIONS: dict[str, Any] = {"amax": np.maximum, "any": np.logical_or, "sum": np.add}


class Operation(NamedTuple):
    """One call of a torch operator, with the tensors that it read and wrote."""

    operator: Any
    args: tuple
    kwargs: dict
    result: Any


class Replay:
    """`function` for inputs shaped like these. It must not branch on their values, and needs no gradient."""

    def __init__(self, function: Callable[..., Sequence[Tensor]], *examples: NDArray) -> None:
        self._function = function
        self._inputs = [example.copy() for example in examples]
        inputs = [torch.from_numpy(array) for array in self._inputs]
        # In inference mode the recorder would see whole layers, and not the operations that they consist of.
        with torch.inference_mode(False), torch.no_grad(), _Recorder(inputs) as recorder:
            outputs = function(*inputs)
        self._outputs = [output.numpy() for output in outputs]
        self._calls = [
            call for operation in _needed(recorder.operations, outputs) for call in _calls(*operation)
        ]

    def __reduce__(self) -> tuple:
        """A copy records afresh: copied views would no longer share their memory."""
        return Replay, (self._function, *self._inputs)

    def __call__(self, *arrays: NDArray) -> list[NDArray]:
        for buffer, array in zip(self._inputs, arrays, strict=True):
            buffer[...] = array
        with torch.inference_mode(), np.errstate(all="ignore"):
            for call in self._calls:
                call()
        return [output.copy() for output in self._outputs]


class _Recorder(TorchDispatchMode):
    """Lists the operations that write something which depends on the inputs."""

    def __init__(self, inputs: Sequence[Tensor]) -> None:
        super().__init__()
        self.varying = _memories(inputs)
        self.operations: list[Operation] = []

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Otherwise torch imports its compiler, which takes a second.

    def __torch_dispatch__(self, operator: Any, types: Any, args: tuple = (), kwargs: Any = None) -> Any:
        result = operator(*args, **(kwargs or {}))
        read = _memories((args, kwargs))
        if read & self.varying:
            assert not isinstance(result, int | float), f"{operator} takes a value out of the recording"
            written = _memories(result)
            in_place = operator.overloadpacket.__name__.endswith("_")
            assert not in_place or written <= self.varying, f"{operator} overwrites a constant"
            if in_place or not written <= read:
                self.varying |= written
                self.operations.append(Operation(operator, args, kwargs or {}, result))
        return result


def _memories(nested: Any) -> set[int]:
    return {leaf.untyped_storage().data_ptr() for leaf in tree_leaves(nested) if isinstance(leaf, Tensor)}


def _needed(operations: list[Operation], outputs: Sequence[Tensor]) -> list[Operation]:
    """Those that the outputs depend on."""
    wanted, kept = _memories(outputs), []
    for operation in reversed(operations):
        if wanted & _memories(operation.result):
            wanted |= _memories((operation.args, operation.kwargs))
            kept.append(operation)
    return kept[::-1]


def _calls(operator: Any, args: tuple, kwargs: dict, result: Any) -> list[Call]:
    """Calls that write the operation's result where it lies now. Torch does those that NumPy lacks."""
    name = operator.overloadpacket.__name__
    arrays, out = tree_map_only(Tensor, lambda tensor: tensor.detach().numpy(), (args, result))
    if name in _UFUNCS and not kwargs:
        # NumPy would convert a Python number on every call.
        dtype = torch.empty(0, dtype=torch.result_type(args[0], args[-1])).numpy().dtype
        operands = [x if isinstance(x, np.ndarray) else np.array(x, dtype) for x in arrays]
        return [partial(_UFUNCS[name], *operands, out=out)]
    match name, *arrays:
        case "clone" | "_to_copy", x:
            return [partial(np.copyto, out, x, "unsafe")]
        case "amax" | "any" | "sum", x, axis, *_:
            axes = tuple(np.atleast_1d(axis).tolist())
            return [partial(_REDUCTIONS[name].reduce, x, axes, None, out, out.ndim == x.ndim)]
        case "mean", x, [axis], *_:
            return _mean(x, axis, out)
        case "native_layer_norm", x, [_], weight, bias, epsilon:
            return _layer_norm(x, weight, bias, epsilon, *out)
        case "_softmax", x, axis, _:
            across = x.max(axis, keepdims=True)
            return [
                partial(np.maximum.reduce, x, axis, None, across, True),
                partial(np.subtract, x, across, out),
                partial(np.exp, out, out),
                partial(np.add.reduce, out, axis, None, across, True),
                partial(np.divide, out, across, out),
            ]
        case "gelu", x if not kwargs:
            return [partial(ndtr, x, out), partial(np.multiply, out, x, out)]
        case "clamp", x, *limits:
            bounds = [
                pair for pair in zip((np.maximum, np.minimum), limits, strict=False) if pair[1] is not None
            ]
            return [
                partial(bound, out if at else x, np.array(limit, out.dtype), out=out)
                for at, (bound, limit) in enumerate(bounds)
            ]
        case "rsqrt", x:
            return _rsqrt(x, out)
        case "rsub", x, minuend if not kwargs:
            return [partial(np.subtract, np.array(minuend, out.dtype), x, out)]
        case "cumsum", x, axis:
            return [partial(np.add.accumulate, x, axis, out.dtype, out)]
        case "index", x, [*whole, index] if all(part is None for part in whole) and index.dtype == np.int64:
            return [partial(x.take, index, len(whole), out, "wrap")]
        case "addmm", bias, x, weight if not kwargs:
            return [partial(np.matmul, x, weight, out), partial(np.add, out, bias, out)]
        case "addcmul" | "addcmul_", x, y, z if kwargs in ({}, {"value": -1}):
            product, join = np.asarray(y * z), np.subtract if kwargs else np.add
            return [partial(np.multiply, y, z, product), partial(join, x, product, out)]
        case "cat" | "stack", parts, *rest:
            axis = rest[0] if rest else 0
            parts = [np.expand_dims(part, axis) for part in parts] if name == "stack" else parts
            return [partial(np.concatenate, parts, axis, out)]
        case "constant_pad_nd", x, widths, *_ if min(widths) >= 0:
            starts = [0] * (x.ndim - len(widths) // 2) + widths[-2::-2]
            inside = tuple(slice(start, start + size) for start, size in zip(starts, x.shape, strict=True))
            return [partial(np.copyto, out[inside], x)]
        case "index_select", x, axis, index:
            return [partial(x.take, index, axis, out, "clip")]
        case "pow", x, int(2):
            return [partial(np.square, x, out)]
        case "where", condition, x, y:
            return [partial(np.copyto, out, y), partial(np.copyto, out, x, where=condition)]
    if isinstance(result, Tensor):
        return [lambda: result.copy_(operator(*args, **kwargs))]
    return [lambda: [old.copy_(new) for old, new in zip(result, operator(*args, **kwargs), strict=True)]]


def _mean(x: NDArray, axis: int, out: NDArray) -> list[Call]:
    return [
        partial(np.add.reduce, x, axis, None, out, out.ndim == x.ndim),
        partial(np.divide, out, np.array(x.shape[axis], out.dtype), out),
    ]


def _rsqrt(x: NDArray, out: NDArray) -> list[Call]:
    return [partial(np.sqrt, x, out), partial(np.reciprocal, out, out)]


def _layer_norm(
    x: NDArray, weight: NDArray, bias: NDArray, epsilon: float, out: NDArray, mean: NDArray, scale: NDArray
) -> list[Call]:
    squares = np.empty_like(x)
    return [
        *_mean(x, -1, mean),
        partial(np.subtract, x, mean, out),
        partial(np.square, out, squares),
        *_mean(squares, -1, scale),
        partial(np.add, scale, np.array(epsilon, out.dtype), scale),
        *_rsqrt(scale, scale),
        partial(np.multiply, out, scale, out),
        partial(np.multiply, out, weight, out),
        partial(np.add, out, bias, out),
    ]
