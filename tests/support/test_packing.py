from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from speakerid._support.packing import flatten, pack, restore, unpack

ARRAYS = hnp.arrays(st.sampled_from(["?", "i1", ">i4", "f4", "f8", "U3"]), hnp.array_shapes(min_dims=0, min_side=0))


@given(st.dictionaries(st.text(max_size=4), ARRAYS.map(np.transpose), max_size=4))
def test_arrays_come_back_the_same_and_read_only(arrays):
    back = unpack(pack(arrays))
    assert list(back) == list(arrays)
    for name, array in arrays.items():
        np.testing.assert_array_equal(back[name], array, strict=True)
        assert back[name].flags.aligned
        assert not back[name].flags.writeable


def test_objects_are_neither_written_nor_read():
    with pytest.raises(TypeError, match="only arrays"):
        pack({"a": np.array([print])})
    with pytest.raises(ValueError):
        unpack(pack({"a": np.ones(2)}).replace(b"<f8", b"|O8"))


@pytest.mark.parametrize("kept", [0, 3, 20, -20])
def test_a_part_is_refused(kept):
    with pytest.raises(ValueError):
        unpack(pack({"a": np.ones(8)})[:kept])


def test_a_dataclass_comes_back():
    @dataclass
    class Pair:
        first: np.ndarray
        second: np.ndarray

    back = restore(Pair, unpack(pack(flatten(Pair(np.arange(2), np.eye(1)), "pair."))), "pair.")
    assert (back.first.tolist(), back.second.tolist()) == ([0, 1], [[1.0]])
