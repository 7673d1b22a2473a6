import pytest
from hypothesis import given
from hypothesis import strategies as st

from speakerid._support.names import clean_name, name_key, not_enrolled
from speakerid.errors import SpeakerError


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("  Ada\n", "Ada"),
        ("Jose\u0301", "José"),
        ("Ada\u00a0L", "Ada L"),
        *(
            (name, name)
            for name in ("007", "../x", "[bold]", "\u0645\u06cc\u200c\u0646\u0627", "👩\u200d💻", "x" * 200)
        ),
    ],
)
def test_names_are_trimmed_and_normalised(typed, kept):
    assert clean_name(typed) == kept


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        *((name, "empty") for name in ("", " ", "\u200b")),
        *((name, "cannot be printed") for name in ("a\nb", "a\x1b[2J", "a\udcff", "a\u202eb")),
        *((name, "clashes with 'unknown'") for name in ("unknown", " Unknown")),
        ("x" * 201, "200 characters"),
        (7, "not text"),
    ],
)
def test_unfit_names_are_refused_in_one_printable_line(typed, cause):
    with pytest.raises(SpeakerError, match=cause) as refusal:
        clean_name(typed)
    assert str(refusal.value).isprintable()


@pytest.mark.parametrize("twin", ["ADA L", "ada  l", "\uff21da L", "A\u200bda L"])
def test_lookalikes_share_a_key(twin):
    assert name_key(twin) == name_key("Ada L") != name_key("Adá L")


def test_a_mistyped_name_suggests_the_nearest():
    assert "did you mean 'Linda'?" in str(not_enrolled("lnida", ["John", "Linda"]))
    assert "speakerid list" in str(not_enrolled("xyz", ["John", "Linda"]))


@given(st.text(max_size=6))
def test_cleaning_twice_changes_nothing(text):
    try:
        name = clean_name(text)
    except SpeakerError:
        return
    assert clean_name(name) == name
