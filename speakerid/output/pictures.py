"""What all pictures share. Importing it imports matplotlib, but never pyplot or a window system."""

import io
import os
import warnings
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from speakerid._support.names import printable
from speakerid.errors import SettingError
from speakerid.output.files import OutputFile

FORMATS = ("png", "svg", "pdf")
DOTS_AN_INCH = 130
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255", "#999933", "#555555")
"""Okabe and Ito's palette, then some of Tol's: told apart with any colour vision."""
_OWN_FONT = "DejaVu Sans"


def new_figure(width_inches: float, height_inches: float) -> Figure:
    return Figure(figsize=(width_inches, height_inches), dpi=DOTS_AN_INCH, layout="constrained", facecolor="white")


def literal(text: str, *, longest: int = 40) -> str:
    """Users' text as a label: never read as mathematics, never hidden from a legend, and shortened in the middle."""
    text = printable(text)
    if len(text) > longest:
        text = f"{text[: longest // 2]}…{text[len(text) - (longest - 1) // 2 :]}"
    # Legends pass over labels that start with an underscore.
    return ("\N{ZERO WIDTH SPACE}" if text.startswith("_") else "") + text.replace("$", r"\$")


class PictureFile:
    """A PNG, SVG or PDF, by the path's extension, that `command` may write. The rest is as for `OutputFile`."""

    def __init__(
        self, path: str | os.PathLike[str], command: str, *, inputs: Iterable[object] = (), force: bool = False
    ) -> None:
        self._format, self._creator = Path(path).suffix[1:].lower(), f"Drawn by speakerid {command}"
        if self._format not in FORMATS:
            raise SettingError(f"{os.fspath(path)}: not a picture's name; end it with .png, .svg or .pdf")
        self._file = OutputFile(path, self._creator.encode(), inputs=inputs, force=force)

    def write(self, figure: Figure) -> None:
        self._file.write(render(figure, self._format, creator=self._creator))


def render(figure: Figure, kind: str, *, creator: str = "speakerid") -> bytes:
    """A picture's bytes. An SVG keeps text as text; the others draw a box for a letter that no installed font has."""
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            fonts = filter(None, map(_font_with, text.get_text()))
            text.set_fontfamily(list(dict.fromkeys([_OWN_FONT, *fonts, "sans-serif"])))
    buffer = io.BytesIO()
    style = {"svg.fonttype": "none", "svg.hashsalt": "speakerid"}
    with matplotlib.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type, unused-ignore]
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure.savefig(buffer, format=kind, metadata={"Creator": creator} | ({"Date": None} if kind == "svg" else {}))
    return buffer.getvalue()


@lru_cache(maxsize=4096)
def _font_with(character: str) -> str | None:
    return next((name for name, path in _plain_fonts().items() if ord(character) in _characters(path)), None)


@cache
def _characters(path: str) -> frozenset[int]:
    return frozenset(font_manager.get_font(path).get_charmap())


@cache
def _plain_fonts() -> dict[str, str]:
    """The file of one upright face of each installed family, matplotlib's own first."""
    fonts = {_OWN_FONT: str(font_manager.findfont(_OWN_FONT))}
    for entry in sorted(font_manager.fontManager.ttflist, key=lambda entry: ("Sans" not in entry.name, entry.name)):
        is_plain = entry.style == "normal" and entry.weight == 400 and not entry.name.startswith(("Last", ".Last"))
        if is_plain and Path(entry.fname).is_file():
            fonts.setdefault(entry.name, entry.fname)
    return fonts
