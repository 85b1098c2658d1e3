"""What nan8 needs from an array library."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from nan8._types import Array, DType, split_out


class Library(ABC):
    has_weak_numpy_scalars = False
    """Whether they count as Python numbers, and so take the other operand's type."""

    def __init__(self, functions: Any) -> None:
        self.functions = functions
        """A compiled module's `Functions`, or a stand-in."""

    @abstractmethod
    def is_integer(self, x: Array) -> bool: ...

    @abstractmethod
    def promote(self, a: Array, b: Array | float) -> DType:
        """The library's type for a result of both."""

    @abstractmethod
    def convert(self, x: Array, dtype: DType) -> Array:
        """`x` itself if it has that type."""

    def view(self, x: Array, name: str) -> Array:
        """The same memory as another type of its size."""
        return x.view(name)


class Finishing:
    """Stands in for `Functions`. Each result passes through `finish(its out or None, result)`."""

    def __init__(self, functions: Any, finish: Callable[[Any, Array], Array]) -> None:
        self._functions, self._finish = functions, finish

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def call(out: Any, *arguments: Any) -> Any:
            results = getattr(self._functions, name)(out, *arguments)
            if not isinstance(results, tuple):
                return self._finish(out, results)
            first, second = split_out(out)
            return self._finish(first, results[0]), self._finish(second, results[1])

        return call
