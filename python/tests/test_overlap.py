"""An output may overlap an input, as in NumPy. It may not overlap itself or another output."""

import nan8
import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from samples import assert_same, sample

STORAGE = ["<f4", ">f4"]


@pytest.mark.parametrize("storage", STORAGE)
@pytest.mark.parametrize("turn", [np.flipud, np.fliplr, np.transpose, lambda v: v[7]])
def test_an_output_over_a_sliced_input(storage, turn):
    big = sample("float32", 300, 400).astype(storage)
    v, expected = big[:, :300], big.copy()
    expected[:, :300] = np.maximum(turn(v), v)
    assert nan8.maximum(turn(v), v, out=v) is v
    np.testing.assert_array_equal(big, expected)
    expected[:, :300] = np.maximum(v[::-1], 0)
    nan8.maximum(v[::-1], 0, out=v)
    np.testing.assert_array_equal(big, expected)


def test_every_input_is_copied_that_needs_it():
    x = sample("float32", 102, special=0)
    expected = np.minimum(np.maximum(x[:-2], x[2:]), x[:1:-1])
    assert_same(nan8.clamp(x[:-2], x[2:], x[:1:-1], out=x[1:-1]), expected)

    numbers = np.array([0, 2, 3, 9, 4, 7])
    nan8.segment_max(numbers[3:], numbers[:3], out=numbers[2:4])
    assert numbers.tolist() == [0, 2, 9, 7, 4, 7]


def test_results_over_the_memory_of_a_wider_or_narrower_input():
    x = sample("float32", 8, 64)
    q, scale = nan8.quantize(x, "float8_e4m3fn", (1, -1))
    restored = nan8.dequantize(q, scale, "float32", (1, -1))
    out = x.view("float8_e4m3fn")[:, :64], x[:, -1:]
    nan8.quantize(x, "float8_e4m3fn", (1, -1), out=out)
    assert_same(out[0], q)
    assert_same(nan8.dequantize(*out, "float32", (1, -1), out=x), restored)


def test_a_reduction_into_its_own_input(library):
    x = library.to(np.int64([[3, 9, 4]]))
    nan8.argmax(x, 0, keepdims=True, out=x)
    assert library.back(x).tolist() == [[0, 0, 0]]


@pytest.mark.parametrize("storage", STORAGE)
@pytest.mark.parametrize("strides", [(0, 4), (4, 0), (4, 4), (16, 8), (24, 2)])
def test_an_output_that_overlaps_itself_is_refused(storage, strides):
    memory = np.zeros(100, storage)
    with pytest.raises(ValueError, match=r"^out overlaps itself"):
        nan8.maximum(np.ones((3, 3), "f4"), 0, out=as_strided(memory, (3, 3), strides))
    assert not memory.any()


@pytest.mark.parametrize("storage", ["<i8", ">i8"])
def test_two_outputs_may_interleave_but_not_overlap(storage):
    x, memory = np.int64([[1, 5], [7, 2]]), np.zeros(4, storage)
    with pytest.raises(ValueError, match=r"out\S* .*overlaps (another|out\[0\]|out\[1\])"):
        nan8.argmax(x, 1, return_values=True, out=(memory[:2], memory[1:3]))
    assert not memory.any()
    nan8.argmax(x, 1, return_values=True, out=(memory[::2], memory[1::2]))
    assert memory.tolist() == [5, 1, 7, 0]


@pytest.mark.parametrize("requires_grad", [False, True])
def test_tensors(requires_grad):
    torch = pytest.importorskip("torch")
    x = torch.arange(9.0).view(3, 3)
    floor = torch.zeros(1, requires_grad=requires_grad)
    assert nan8.maximum(x.t(), floor, out=x).tolist() == [[0, 3, 6], [1, 4, 7], [2, 5, 8]]

    memory = torch.zeros(9)
    with pytest.raises(ValueError, match="out overlaps itself"):
        nan8.maximum(x, floor, out=memory.as_strided((3, 3), (2, 1)))
    with pytest.raises(ValueError, match="overlaps"):
        out = memory[:3], memory[2:5].view(torch.int32)
        nan8.argmax(x, 1, return_values=True, index_dtype="int32", out=out)
    assert not memory.any()
