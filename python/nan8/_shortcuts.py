"""Lets the compiled module serve a public function's plain NumPy calls, with no Python in between.

The function's own signature says how its arguments reach an operation: by name. Every other call,
and every call that a tracer such as torch.compile looks into, runs the function as it is written.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from nan8._backends import cpu

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _call(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
    return self.__wrapped__(*arguments, **keywords)


def _reduce(self: Any) -> Any:
    return self.__qualname__


def _repr(self: Any) -> str:
    return f"<function nan8.{self.__name__}>"


def _get(self: Any, *_: Any) -> Any:
    """With this, `inspect` and `help` see a routine."""
    return self


_SHORTCUT = cpu.shortcut_type(
    {"__call__": _call, "__get__": _get, "__reduce__": _reduce, "__repr__": _repr}
)


def _route(operation: str, defaults: dict[str, Any], **flags: bool) -> tuple[Any, ...]:
    """The parameters that an operation gained after its release take the long way."""
    names = list(defaults)
    passed = [
        None if name in cpu.defaults[operation] or name not in names else name
        for name, _ in cpu.signatures[operation][0]
    ]
    required = {
        i: flags.get(name, defaults[name])
        for i, name in enumerate(names)
        if name not in passed and name != "out"
    }
    return operation, [-1 if name is None else names.index(name) for name in passed], required


def shortcut(
    *operations: str, promotes: bool = False, **by_flag: str
) -> Callable[[_Function], _Function]:
    """The first of `operations` that takes a call's arguments as they are serves it.

    Args:
        promotes: The function brings its operands to a common type, if they have none.
        by_flag: The operation that serves a call in which that flag is True.
    """

    def decorate(function: _Function) -> Any:
        parameters = inspect.signature(function).parameters.values()
        defaults = {p.name: ... if p.default is p.empty else p.default for p in parameters}
        positional = sum(p.kind is not p.KEYWORD_ONLY for p in parameters)
        routes = [_route(operation, defaults) for operation in operations]
        routes += [_route(operation, defaults, **{f: True}) for f, operation in by_flag.items()]
        made = cpu.shortcut(_SHORTCUT, function, defaults, positional, promotes, routes)
        return functools.update_wrapper(made, function)

    return decorate
