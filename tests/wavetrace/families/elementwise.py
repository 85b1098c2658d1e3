"""Casts, minimum and maximum, classification, and the scan."""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import abi, reference
from ..errors import choice
from ..memory import Array
from ..problem import Problem
from ..reference import Ordering
from ..stochastic import Seed


class CastOptions(ctypes.Structure):
    _fields_ = (*abi.CastOptions._fields_, ("seed", ctypes.POINTER(abi.Seed)))


def cast(
    p: Problem, to: str = "fp8", overflow: str = "saturate", out: str = "plain", seed: str = "none"
) -> None:
    (x, tensor), dtype, noise = p.data(), p.type(to), Seed(p, seed)

    def expected(at: Array) -> Array:
        return reference.cast(noise.round(x.take(at), dtype, at), dtype, overflow)

    result = p.output("out", dtype, p.shape, expected, out)
    p.call(tensor, result, abi.options(CastOptions, overflow=overflow, seed=noise.argument))


def operand(p: Problem, name: str, kind: str) -> tuple[Array, Any]:
    """Adds a further input: a whole array, or a row or column that broadcasts.

    Gives its values in the workload's shape, and its tensor.
    """
    if choice(name, kind, "array", "row", "column") == "array":
        return p.data(name)
    values = p.values(name, p.shape[-1:] if kind == "row" else (*p.shape[:-1], 1))
    return np.broadcast_to(values, p.shape), p.input(name, values)


def min_max(p: Problem, nan: str = "propagate", b: str = "array") -> None:
    (a, first), (others, second) = p.data("a"), operand(p, "b", b)
    ordering = Ordering("max" in p.operation, nan)
    result = p.output(
        "out", p.dtype, p.shape, lambda at: ordering.pick(a.take(at), others.flat[at])
    )
    p.call(first, second, result, abi.options(abi.MinMaxOptions, nan=nan))


def min_max_scalar(p: Problem, nan: str = "propagate", b: str = "0") -> None:
    (a, tensor), ordering = p.data("a"), Ordering("max" in p.operation, nan)
    other = np.array([float(b)]).astype(p.dtype)
    result = p.output("out", p.dtype, p.shape, lambda at: ordering.pick(a.take(at), other))
    p.call(tensor, abi.scalar(float(other[0])), result, abi.options(abi.MinMaxOptions, nan=nan))


def clamp(p: Problem, nan: str = "propagate", lo: str = "-1", hi: str = "2") -> None:
    x, tensor = p.data()
    low, high = np.array([[float(lo)], [float(hi)]]).astype(p.dtype)

    def expected(at: Array) -> Array:
        return Ordering(False, nan).pick(Ordering(True, nan).pick(x.take(at), low), high)

    result = p.output("out", p.dtype, p.shape, expected)
    bounds = abi.scalar(float(low[0])), abi.scalar(float(high[0]))
    p.call(tensor, *bounds, result, abi.options(abi.MinMaxOptions, nan=nan))


def clamp_arrays(p: Problem, nan: str = "propagate", bounds: str = "array") -> None:
    x, tensor = p.data()
    (low, lo), (high, hi) = operand(p, "lo", bounds), operand(p, "hi", bounds)

    def expected(at: Array) -> Array:
        raised = Ordering(True, nan).pick(x.take(at), low.flat[at])
        return Ordering(False, nan).pick(raised, high.flat[at])

    result = p.output("out", p.dtype, p.shape, expected)
    p.call(tensor, lo, hi, result, abi.options(abi.MinMaxOptions, nan=nan))


def classify(p: Problem) -> None:
    (x, tensor), test = p.data(), getattr(np, p.operation)
    p.call(tensor, p.output("out", bool, p.shape, lambda at: test(x.take(at))))


def scan_nonfinite(p: Problem) -> None:
    x, tensor = p.data()
    places = np.flatnonzero(~np.isfinite(x))
    nans = np.count_nonzero(np.isnan(x.take(places)))
    report = np.array([nans, places.size - nans, places[0] if places.size else -1])
    p.call(tensor, p.output("out", np.int64, (3,), lambda at: report[at]))


BUILDERS: dict[str, Callable[..., None]] = {
    "cast": cast,
    "clamp": clamp,
    "clamp_arrays": clamp_arrays,
    "scan_nonfinite": scan_nonfinite,
    **dict.fromkeys(["maximum", "minimum"], min_max),
    **dict.fromkeys(["maximum_scalar", "minimum_scalar"], min_max_scalar),
    **dict.fromkeys(["isnan", "isinf", "isfinite"], classify),
}
