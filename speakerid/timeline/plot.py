"""A timeline as a picture: one row a speaker."""

from collections.abc import Sequence
from itertools import cycle

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MultipleLocator

from speakerid.output.pictures import COLOURS, literal, new_figure
from speakerid.settings import UNKNOWN
from speakerid.timeline.turns import Turn, clock, talk_time

MOST_ROWS = 30
UNKNOWN_COLOUR = "#aaaaaa"
TICK_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400)
MOST_TICKS = 12


def draw_turns(turns: Sequence[Turn], *, title: str = "") -> Figure:
    """Whoever talks most is on top. Past 30 rows, those who talk least share the last."""
    rows = _rows(turns)
    figure = new_figure(11, 1.2 + 0.42 * max(len(rows), 1))
    axes = figure.add_subplot()
    for row, ((label, own), colour) in enumerate(zip(rows, cycle(COLOURS[:-1]))):
        spans = [(turn.start_seconds, turn.seconds) for turn in own]
        axes.broken_barh(spans, (row - 0.35, 0.7), facecolor=UNKNOWN_COLOUR if label == UNKNOWN else colour)
    if not rows:
        axes.text(0.5, 0.5, "no speech", ha="center", va="center", transform=axes.transAxes)
    end_seconds = max((turn.end_seconds for turn in turns), default=1.0)
    axes.set(xlim=(0, end_seconds), ylim=(max(len(rows), 1) - 0.5, -0.5), axisbelow=True)
    axes.set_xlabel("Time (h:min:s)" if end_seconds >= 3600 else "Time (min:s)")
    axes.set_title(literal(title, longest=80), loc="left")
    axes.set_yticks(range(len(rows)), [literal(label) for label, _ in rows])
    totals = axes.secondary_yaxis("right")
    totals.set_yticks(range(len(rows)), [clock(sum(turn.seconds for turn in own), decimals=0) for _, own in rows])
    totals.set_ylabel("Talk time")
    step = next((step for step in TICK_SECONDS if end_seconds <= MOST_TICKS * step), end_seconds / MOST_TICKS)
    axes.xaxis.set_major_locator(MultipleLocator(step))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: clock(max(seconds, 0), decimals=0)))
    axes.grid(axis="x", color="#e5e5e5")
    return figure


def _rows(turns: Sequence[Turn]) -> list[tuple[str, list[Turn]]]:
    by_label: dict[str, list[Turn]] = {label: [] for label in talk_time(turns)}
    for turn in turns:
        by_label[turn.label].append(turn)
    rows = list(by_label.items())
    if len(rows) <= MOST_ROWS:
        return rows
    rest = rows[MOST_ROWS - 1 :]
    return [*rows[: MOST_ROWS - 1], (f"{len(rest)} others", [turn for _, own in rest for turn in own])]
