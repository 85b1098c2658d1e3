"""The public functions serve plain NumPy calls in C. They must act as their Python source does."""

import inspect
import pickle
import sys
import weakref

import nan8
import numpy as np
import pytest

X = np.float32([[1, np.nan, -3], [4, 0.3, 4]])
NAMES = {"nan8": nan8, "np": np, "x": X, "i": np.int8([[1, -2, 3]]), "offsets": np.array([0, 1, 2])}
PLAIN = [
    "cast(x, 'float8_e5m2', overflow='nan')",
    "maximum(x, x[::-1], nan='ignore')",
    "minimum(i, 2)",
    "clamp(x, hi=0.5)",
    "clamp(x, x[0], None)",
    "isnan(x, out=np.empty((2, 3), bool))",
    "argmax(x)",
    "argmin(x, axis=1, return_values=True)",
    "amax(x, 0, keepdims=True)",
    "segment_argmax(x, offsets, absolute=True)",
    "quantize(x, 'float8_e4m3fn', (1, -1))",
    "topk(x, 2, largest=False)",
]
OTHERS = [
    "maximum(i, 2.0)",
    "maximum(i > 0, 1)",
    "maximum(x, i)",
    "maximum(1, x)",
    "clamp(x, np.array(0.1, 'float32'))",
    "amax(x, (0, 1))",
    "argmax(x, return_values=1)",
    "isnan(x=x)",
    "cast(x, 'float8_e5m2', rounding='stochastic', seed=3)",
    "segment_max(x, offsets, rows=np.array([1, 0]))",
    "quantize(x, 'float8_e4m3fn', scale=2)",
]


def evaluate(call):
    """The result, and whether the function's source ran."""
    ran = []
    sys.setprofile(lambda frame, *_: ran.append(frame.f_code.co_name))
    try:
        return eval(f"nan8.{call}", NAMES), call.partition("(")[0] in ran
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize("call", PLAIN + OTHERS)
def test_both_ways_agree(call):
    result, ran_source = evaluate(call)
    assert ran_source == (call in OTHERS)
    assert repr(result) == repr(evaluate(call.replace("(", ".__wrapped__(", 1))[0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("cast(x)", "missing 1 required"),
        ("isnan(x, x)", "takes 1 positional"),
        ("isnan(x, nan=1)", "unexpected keyword"),
        ("argmax(x, 0, axis=0)", "multiple values"),
    ],
)
def test_a_malformed_call_gets_pythons_message(call, message):
    with pytest.raises(TypeError, match=message):
        evaluate(call)


def test_they_look_like_functions():
    assert pickle.loads(pickle.dumps(nan8.argmax)) is nan8.argmax
    assert weakref.ref(nan8.argmax)() is nan8.argmax
    assert inspect.isroutine(nan8.argmax) and nan8.argmax.__name__ == "argmax"
    assert list(inspect.signature(nan8.isnan).parameters) == ["x", "out"]
