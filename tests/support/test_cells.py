import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from speakerid._support.cells import as_text, from_text


@pytest.mark.parametrize("cell", ["=1+1", "+49", "-", "@ada", "\t=1", " =1", "\r", "\uff1d1"])
def test_formulas_are_made_text(cell):
    assert as_text(cell) == "'" + cell


@pytest.mark.parametrize("cell", ["", "Ada", "007", "'t Hart", "O'Neil", "a=b"])
def test_other_text_is_left_alone(cell):
    assert as_text(cell) == from_text(cell) == cell


@settings(max_examples=300)
@given(st.text("'=+-@ \ta", max_size=5))
def test_round_trip(cell):
    assert from_text(as_text(cell)) == cell
