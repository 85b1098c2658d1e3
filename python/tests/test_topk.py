"""Top-k against a stable sort, and gathered segments against the gather."""

import nan8
import numpy as np
import pytest
from samples import FP8, INTEGERS, WIDE, assert_same, sample


def sorted_first(row, k, largest=True, nan="propagate"):
    """The positions of the winners. Python's sort is stable, and its integers are exact."""

    def key(i):
        value = row[i].item() if row.dtype.kind in "iu" else float(row[i])
        if value != value:
            return (-1 if nan == "propagate" else 1), 0
        return 0, -value if largest else value

    return sorted(range(len(row)), key=key)[:k]


@pytest.mark.parametrize("dtype", WIDE + FP8 + INTEGERS)
@pytest.mark.parametrize(("rows", "length", "k"), [(5, 64, 8), (2, 3000, 50), (1, 5000, 2048)])
def test_it_equals_a_stable_sort(dtype, rows, length, k):
    x = sample(dtype, rows, length, special=0.002)
    for largest in (True, False):
        for nan in ("propagate", "ignore"):
            expected = np.array([sorted_first(row, k, largest, nan) for row in x])
            for order, listed in (("value", expected), ("index", np.sort(expected))):
                values, indices = nan8.topk(x, k, largest=largest, nan=nan, order=order)
                assert_same(indices, listed)
                assert values.tobytes() == np.take_along_axis(x, listed, 1).tobytes()


def test_another_axis_and_index_type(library):
    x = sample("float32", 40, 3)
    values, indices = nan8.topk(library.to(x), 4, 0, index_dtype="int32")
    expected = np.int32([sorted_first(column, 4) for column in x.T]).T
    assert_same(library.back(indices), expected)
    assert_same(library.back(values), np.take_along_axis(x, expected, 0))


@pytest.mark.parametrize("nan", ["propagate", "ignore"])
def test_a_padded_row_gives_distinct_indices(library, nan):
    x = library.to(np.full(256, np.nan, "bfloat16"))
    assert library.back(nan8.topk(x, 3, nan=nan)[1]).tolist() == [0, 1, 2]


@pytest.mark.parametrize("spell", ["library", np.int32, list])
def test_bounds_of_any_library(library, spell):
    spell = (lambda bounds: library.to(np.int64(bounds))) if spell == "library" else spell
    x = library.to(np.float32([[5, 1, 4, 2], [7, 8, 9, 6]]))
    values, indices = nan8.topk(x, 2, begin=spell([1, 3]), end=spell([3, 99]))
    assert library.back(indices).tolist() == [[2, 1], [3, -1]]
    assert library.back(values).tolist() == [[4, 1], [6, -np.inf]]
    assert library.back(nan8.topk(x, 1, end=2)[1]).tolist() == [[0], [1]]


def test_segments(library):
    x, offsets = sample("float16", 90), np.array([0, 2, 2, 50, 90])
    _, indices = nan8.segment_topk(library.to(x), offsets, 3, largest=False, absolute=True)
    for start, end, found in zip(offsets, offsets[1:], library.back(indices), strict=False):
        expected = [start + i for i in sorted_first(x[start:end], 3, largest=False)]
        assert found.tolist() == expected + [-1] * (3 - len(expected))


def test_an_output_may_overlap_the_input():
    x = np.float32([1, 5, 3, 9])
    nan8.topk(x, 3, out=x[:3])
    assert x.tolist() == [9, 5, 3, 9]


@pytest.mark.parametrize("name", ["segment_argmax", "segment_argmin", "segment_max", "segment_min"])
def test_rows_are_the_gather(library, name):
    x, offsets = sample("float32", 9, 5), np.array([0, 4, 4, 30])
    rows = np.random.default_rng(0).integers(0, 9, 30, "int32")
    ours, expected = (
        getattr(nan8, name)(library.to(x), offsets, rows=rows),
        getattr(nan8, name)(x[rows], offsets),
    )
    for a, b in zip(ours, expected, strict=True) if "arg" in name else [(ours, expected)]:
        assert_same(library.back(a), b)


def test_no_rows():
    assert nan8.segment_max(np.float32([1, 2]), [0, 0], rows=[], empty=7).tolist() == [7]


def test_a_bad_row_is_refused(library):
    with pytest.raises((ValueError, RuntimeError), match="rows"):
        nan8.segment_max(library.to(np.float32([1, 2])), [0, 2], rows=[0, 2])
