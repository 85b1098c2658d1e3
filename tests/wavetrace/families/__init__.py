"""A builder for each operation. Its keyword arguments are the options of its workloads."""

import inspect

from ..errors import TraceError, choice
from ..problem import COMMON_OPTIONS, Problem
from . import elementwise, quantize, reduce, topk

BUILDERS = elementwise.BUILDERS | quantize.BUILDERS | reduce.BUILDERS | topk.BUILDERS


def build(problem: Problem) -> None:
    options = problem.workload.options
    builder = BUILDERS[choice("an operation", problem.operation, *BUILDERS)]
    _, *own = inspect.signature(builder).parameters
    if unknown := options.keys() - {*own, *COMMON_OPTIONS}:
        known = ", ".join([*own, *COMMON_OPTIONS])
        raise TraceError(f"{problem.operation} has no option {min(unknown)}, only {known}")
    builder(problem, **{name: value for name, value in options.items() if name in own})
