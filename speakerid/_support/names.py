"""Speakers' names: any printable text."""

import unicodedata
from collections.abc import Iterable

from speakerid.errors import SpeakerError
from speakerid.settings import MAX_NAME_CHARACTERS, UNKNOWN

# Controls, undecodable bytes and line breaks. Format characters stay: Persian and emoji need the joiners.
_UNPRINTABLE = frozenset({"Cc", "Cs", "Zl", "Zp"})
_REORDERING = frozenset({"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"})
_NO_BREAK_SPACES = str.maketrans("\u00a0\u2007\u202f", "   ")


def label(text: str) -> str:
    """A speaker's or group's name, trimmed, and with the accents and spaces that keyboards type."""
    return unicodedata.normalize("NFC", text).translate(_NO_BREAK_SPACES).strip()


def clean_name(text: str) -> str:
    """The name trimmed and normalised. Raises SpeakerError if no speaker could have it."""
    if not isinstance(text, str):
        raise SpeakerError(f"the name {text!r} is not text; give a string")
    name = label(text)
    if len(name) > MAX_NAME_CHARACTERS:
        raise SpeakerError(f"the name {name[:20]!r}... has over {MAX_NAME_CHARACTERS} characters; shorten it")
    if not name_key(name):
        raise SpeakerError("the name is empty; give at least one visible character")
    if any(map(is_unprintable, name)):
        raise SpeakerError(f"the name {name!r} holds a character that cannot be printed; leave it out")
    if name_key(name) == UNKNOWN:
        raise SpeakerError(f"the name {name!r} clashes with {UNKNOWN!r}, the answer for a stranger; choose another")
    return name


def name_key(name: str) -> str:
    """What names that differ only in case, width, spacing or invisible characters have in common."""
    visible = "".join(character for character in name if unicodedata.category(character) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).casefold()).split())


def is_unprintable(character: str) -> bool:
    return unicodedata.category(character) in _UNPRINTABLE or unicodedata.bidirectional(character) in _REORDERING


def printable(text: str) -> str:
    """Users' text on one line, with each character that a terminal would act on spelled out."""
    if text.isprintable():
        return text
    return "".join(ascii(character)[1:-1] if is_unprintable(character) else character for character in text)


def first_few(names: Iterable[str], most: int) -> str:
    """Up to `most` of them with commas between, and how many more there are."""
    listed = list(names)
    return ", ".join(listed[:most]) + (f" and {len(listed) - most:,} more" if len(listed) > most else "")


def clash(name: str, taken: str) -> SpeakerError:
    return SpeakerError(f"{name!r} clashes with {taken!r}; write {taken!r} for that person, or choose another name")


def not_enrolled(name: str, enrolled: Iterable[str]) -> SpeakerError:
    import difflib

    by_key = {name_key(known): known for known in enrolled}
    nearest = difflib.get_close_matches(name_key(name), by_key, n=1, cutoff=0.5)
    remedy = f"did you mean {by_key[nearest[0]]!r}?" if nearest else "`speakerid list` shows who is"
    return SpeakerError(f"{name!r} is not enrolled; {remedy}")
