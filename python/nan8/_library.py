"""What nan8 needs from an array library."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from nan8._types import Array, DType, Shape, name_of

Operation = Callable[..., Any]


class Library(ABC):
    core: Any
    """The compiled module that serves the arrays' device."""

    @abstractmethod
    def dtype(self, given: DType) -> DType:
        """The library's own form of any spelling."""

    @abstractmethod
    def empty(self, like: Array, shape: Shape | None, dtype: DType) -> Array:
        """On `like`'s device; with no `shape`, also in its shape and order."""

    @abstractmethod
    def check_out(self, out: Any) -> Array:
        """The array to write for a caller's `out`."""

    @abstractmethod
    def is_integer(self, x: Array) -> bool: ...

    @abstractmethod
    def promote(self, a: Array, b: Array | float) -> DType:
        """The library's type for a result of both."""

    @abstractmethod
    def convert(self, x: Array, dtype: DType) -> Array:
        """`x` itself if it has that type."""

    @abstractmethod
    def run(self, operation: Operation, name: str, out: Any, *arguments: Any) -> Any:
        """Has one of `_operations` carried out, and returns its results as the caller gets them."""

    def workspace(self, like: Array, size: int) -> Array:
        return self.empty(like, (size,), self.dtype("uint8"))

    def output(self, out: Any, like: Array, shape: Shape | None, dtype: DType) -> Array:
        if out is None:
            return self.empty(like, shape, dtype)
        out = self.check_out(out)
        if out.dtype != dtype and name_of(out.dtype) != name_of(dtype):
            raise TypeError(f"out is {name_of(out.dtype)}, but the result is {name_of(dtype)}")
        wanted = like.shape if shape is None else shape
        if out.shape != wanted:
            raise ValueError(
                f"out has shape {tuple(out.shape)}, but the result has {tuple(wanted)}"
            )
        return out


def split_out(out: Any) -> tuple[Any, Any]:
    """`out` for two results: a pair, or the first alone. None stands for a new array."""
    if not isinstance(out, (tuple, list)):
        return out, None
    if len(out) != 2:
        raise ValueError(f"out has {len(out)} parts, but there are two results")
    return out[0], out[1]


def prefer_out(results: Any, out: Any, finish: Callable[[Any, Array], Array]) -> Any:
    """Replaces each result with `finish(its out or None, result)`."""
    if not isinstance(results, tuple):
        return finish(out, results)
    first, second = split_out(out)
    return finish(first, results[0]), finish(second, results[1])
