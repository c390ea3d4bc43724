"""Reduces any value to a short list of numbers and labels, so that two can be compared."""

import itertools
import math
import numbers
import random
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from types import FunctionType, GeneratorType, ModuleType
from typing import Any

TOLERANCE = 1e-5
"""Of the largest number in an array. It is above the rounding of single precision."""
_NUMBERS, _ITEMS, _DEPTH = 256, 200, 12
_CLOCK = re.compile(r"(^|_)(seconds|secs|elapsed|duration|runtime|wall|time)(_|$)")

Sample = list[tuple[str, list[float]]]


class Opaque(Exception):
    """A result cannot be looked into, so nothing can be said about it."""


def parts_of(value: Any, seen: set[int] | None = None, depth: int = 0) -> Iterator[Any]:
    """The arrays, numbers and other plain things that a value holds, in a fixed order."""
    seen = set() if seen is None else seen
    inner = _inner(value)
    if inner is None:
        yield value
    elif id(value) not in seen and depth < _DEPTH:
        seen.add(id(value))
        yield f"{len(inner)} items"
        for each in inner[:: len(inner) // _ITEMS + 1]:
            yield from parts_of(each, seen, depth + 1)


def _inner(value: Any) -> list[Any] | None:
    if isinstance(value, type | ModuleType | FunctionType) or _is_array(value):
        return None
    if isinstance(value, Mapping):
        kept = (item for item in value.items() if not _is_clock(*item))
        return [part for item in kept for part in item]
    if isinstance(value, list | tuple | set | frozenset) or type(value).__name__ == "deque":
        return list(value)
    if isinstance(value, random.Random):
        return [str(hash(value.getstate()[1]))]
    if hasattr(type(value), "bit_generator"):
        return [str(value.bit_generator.state)]
    if hasattr(type(value), "get_state") and type(value).__module__.startswith(("torch", "numpy")):
        return [value.get_state()]
    slots = [getattr(value, name, None) for name in getattr(type(value), "__slots__", ())]
    fields = getattr(value, "__dict__", None)
    return [fields, *slots] if fields is not None or slots else None


def _is_clock(key: object, value: object) -> bool:
    """`_due` is where the run kit notes when it next reports."""
    return key == "_due" or (isinstance(value, float) and bool(_CLOCK.search(str(key))))


def _is_array(value: Any) -> bool:
    return hasattr(type(value), "shape") and hasattr(type(value), "dtype")


def settled(result: Any) -> Any:
    """A generator's first items in place of the generator."""
    return list(itertools.islice(result, _ITEMS)) if isinstance(result, GeneratorType) else result


def sample_of(value: Any, *, is_result: bool = False) -> Sample:
    sample: Sample = []
    for part in parts_of(value):
        if _is_array(part):
            sample += _of_array(part)
            if getattr(part, "is_leaf", False) and part.grad is not None:
                sample += _of_array(part.grad)
        elif isinstance(part, numbers.Complex):
            sample.append(("number", [float(part.real), float(part.imag)]))
        elif isinstance(part, str | bytes | range | None):
            sample.append((repr(part), []))
        elif is_result and isinstance(part, FunctionType | Iterator):
            raise Opaque
    return sample


def _of_array(array: Any) -> Sample:
    array = _untraced(array)
    flat = (array.detach() if hasattr(array, "detach") else array).reshape(-1)
    picked = flat[:: len(flat) // _NUMBERS | 1].tolist()
    if not all(isinstance(each, numbers.Complex) for each in picked):
        return [(repr(picked), [])]
    values = [float(part) for each in picked for part in (each.real, each.imag)]
    # The total notices a change between the numbers that were picked.
    return [(f"{tuple(array.shape)}", values), ("total", [float(abs(flat * 1.0).sum())])]


def _untraced(value: Any) -> Any:
    """The numbers behind a value that JAX is differentiating."""
    return _untraced(value.primal) if hasattr(value, "primal") else value


def jax_gradients_of(function: Callable[..., Any], arguments: Any) -> list[Sample | None]:
    """The gradient of a call by those of its arguments that the caller is differentiating."""
    jax = sys.modules["jax"]
    leaves, layout = jax.tree.flatten(arguments)
    traced = {at: _untraced(leaf) for at, leaf in enumerate(leaves) if hasattr(leaf, "primal")}

    def total(inputs: dict[int, Any]) -> Any:
        positional, named = layout.unflatten([inputs.get(*each) for each in enumerate(leaves)])
        outputs = map(jax.numpy.ravel, jax.tree.leaves(function(*positional, **named)))
        return sum(x @ jax.numpy.sin(jax.numpy.arange(1, x.size + 1) ** 0.5) for x in outputs)

    return [sample_of(jax.grad(total)(traced))] if traced else []


def torch_gradients_of(result: Any, arguments: Any) -> list[Sample | None]:
    """For each tensor of the result, its gradient by the arguments' tensors, if it has one."""
    torch = sys.modules.get("torch")
    if torch is None:
        raise Opaque
    inputs = [x for x in parts_of(arguments) if torch.is_tensor(x) and x.requires_grad]
    found: list[Sample | None] = []
    for output in filter(torch.is_tensor, parts_of(result)):
        if not (output.requires_grad and inputs):
            found.append([] if output.requires_grad else None)
            continue
        # Unequal weights, since the plain sum of a softmax has no gradient.
        weights = torch.arange(1, output.numel() + 1).sqrt().sin().reshape(output.shape).to(output)
        grads = torch.autograd.grad(output, inputs, weights, retain_graph=True, allow_unused=True)
        pairs = zip(grads, inputs, strict=True)
        found.append(sample_of([torch.zeros_like(x) if g is None else g for g, x in pairs]))
    return found


def are_alike(first: Sample, second: Sample) -> bool:
    return len(first) == len(second) and all(
        label == other_label and len(values) == len(others) and _are_close(values, others)
        for (label, values), (other_label, others) in zip(first, second, strict=True)
    )


def _are_close(values: list[float], others: list[float]) -> bool:
    if values == others:
        return True
    # A mask's -1e9 must not widen the tolerance for the numbers beside it.
    slack = TOLERANCE * max((abs(each) for each in values if abs(each) < 1e4), default=0)
    return all(
        math.isclose(a, b, rel_tol=TOLERANCE, abs_tol=slack) or (math.isnan(a) and math.isnan(b))
        for a, b in zip(values, others, strict=True)
    )
