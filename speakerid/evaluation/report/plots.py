"""The report's pictures. Each function gives one figure."""

import math
from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.special import ndtri as probit

from speakerid._support.arrays import Floats, Ints
from speakerid.evaluation.metrics import error_tradeoff
from speakerid.evaluation.results import Figures, Result
from speakerid.evaluation.scores import NOBODY, ScoreTable
from speakerid.learning.pca import fit_pca
from speakerid.output.pictures import COLOURS, literal, new_figure

WIDTH_INCHES, HEIGHT_INCHES = 4.8, 3.6
NAMED_SPEAKERS = 40
"""More names than this cannot be read along an axis."""
COUNTED_SPEAKERS = 15
MAPPED_RECORDINGS = 1000
DET_TICKS = (0.001, 0.005, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6)


def confusion_matrix(table: ScoreTable, shown: Sequence[int]) -> Figure:
    """Among the speakers numbered in `shown`. Mistakes have a colour of their own, so that one in 300 rows is seen."""
    size, places = len(shown), np.full(len(table.names) + 1, NOBODY)
    places[shown] = range(size)
    rows, columns = places[table.truths], places[table.best]
    inside = (rows != NOBODY) & (columns != NOBODY)
    (rows, columns), counts = np.unique([rows[inside], columns[inside]], axis=1, return_counts=True)
    shares = counts / np.bincount(places[table.truths][places[table.truths] != NOBODY], minlength=size)[rows]
    figure, axes = _axes("Taken for", "Speaker", height=HEIGHT_INCHES if size <= 6 else WIDTH_INCHES, grid=False)
    colours = np.where(rows == columns, COLOURS[0], COLOURS[1]).tolist()
    if size > NAMED_SPEAKERS:
        axes.scatter(columns, rows, s=4 + 12 * shares, c=colours, marker="s", linewidths=0)
        axes.set(xlabel="Taken for (numbered in order of name)")
    else:
        bars = axes.bar(columns, 1, 1, rows - 0.5, color=colours, edgecolor="white", linewidth=0.5)
        for bar, share in zip(bars, shares, strict=True):
            bar.set_alpha(0.25 + 0.75 * share)
        labels, points = [literal(table.names[each], longest=16) for each in shown], min(10, 230 / size)
        axes.set_xticks(range(size), labels, rotation=90 if size > 3 else 0, fontsize=points)
        axes.set_yticks(range(size), labels, fontsize=points)
    for row, column, count, share in (
        zip(rows, columns, counts, shares, strict=True) if size <= COUNTED_SPEAKERS else ()
    ):
        axes.text(column, row, str(count), ha="center", va="center", size=9, color="white" if share > 0.6 else "black")
    axes.set(xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.5), aspect="equal")
    axes.spines[:].set_visible(True)
    return figure


def most_confused(table: ScoreTable, count: int) -> list[int]:
    """The numbers of up to `count` speakers, from the pairs most often mixed up."""
    wrong = (table.truths != NOBODY) & (table.best != NOBODY) & (table.truths != table.best)
    pairs, counts = np.unique(np.column_stack([table.truths, table.best])[wrong], axis=0, return_counts=True)
    return list(dict.fromkeys(pairs[np.argsort(-counts, kind="stable")].ravel().tolist()))[:count]


def det_curves(results: Sequence[Result]) -> Figure:
    figure, axes = _axes("False alarms", "Misses")
    low, high = 0.0005, 0.7
    for result, colour in zip(results, cycle(COLOURS)):
        tradeoff = np.clip(error_tradeoff(*result.clean.scores.sides()), low, 1 - low)
        moves = np.diff(np.log(tradeoff).round(2), prepend=1).any(axis=0)  # Drops points that would overlap.
        misses, false_alarms = probit(tradeoff[:, moves])
        axes.plot(false_alarms, misses, color=colour, label=literal(result.classifier))
        axes.plot(*probit(np.clip([result.clean.eer] * 2, low, high)), "o", color=colour, clip_on=False, zorder=4)
    limits, labels = probit([0.8 * low, high]), [f"{100 * tick:g}%" for tick in DET_TICKS]
    axes.plot(limits, limits, ":", color="grey", linewidth=0.8)
    axes.set_xticks(probit(DET_TICKS), labels, fontsize=8)
    axes.set_yticks(probit(DET_TICKS), labels, fontsize=8)
    axes.set(xlim=limits, ylim=limits)
    return _with_legend(figure, axes)


def rank_curves(results: Sequence[Result]) -> Figure:
    figure, axes = _axes("Candidates listed", "The speaker is among them")
    for result, colour in zip(results, cycle(COLOURS)):
        if isinstance(table := result.clean.scores, ScoreTable):
            ranks, places = table.ranks[table.truths != NOBODY], np.arange(1, min(len(table.names), 20) + 1)
            found = [np.mean((ranks > 0) & (ranks <= place)) for place in places]
            axes.plot(places, found, ".-", color=colour, label=literal(result.classifier), clip_on=False)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(_percent)
    axes.set_ylim(min(axes.get_ylim()[0], 0.9), 1)
    return _with_legend(figure, axes)


def score_distributions(figures: Figures, threshold_score: float) -> Figure:
    figure, axes = _axes("Score (log-likelihood ratio)", "Share of trials")
    sides = [side[np.isfinite(side)] for side in figures.scores.sides()]
    edges = np.histogram_bin_edges(np.concatenate(sides), bins=int(np.clip(3 * len(sides[0]) ** 0.5, 15, 50)))
    for side, label, colour in zip(sides, ("Same speaker", "Different speakers"), COLOURS, strict=False):
        axes.stairs(
            np.histogram(side, edges)[0] / max(len(side), 1), edges, fill=True, alpha=0.6, color=colour, label=label
        )
    if math.isfinite(threshold_score):
        axes.axvline(threshold_score, color="black", linestyle="--", linewidth=1, label="Threshold")
    axes.yaxis.set_major_formatter(_percent)
    return _with_legend(figure, axes)


def degradation(results: Sequence[Result]) -> Figure:
    """Accuracy in each condition, or the equal error rate where there is no accuracy. The telephone stands apart."""
    has_accuracy, conditions = results[0].clean.accuracy is not None, results[0].conditions
    figure, axes = _axes("", "Accuracy" if has_accuracy else "Equal error rate")
    joined = 1 + sum(each.snr_db is not None for each in conditions)
    for result, colour in zip(results, cycle(COLOURS)):
        values = np.array([each.accuracy if has_accuracy else each.eer for each in result.conditions])
        axes.plot(values[:joined], color=colour, label=literal(result.classifier))
        axes.plot(values, "o", color=colour, clip_on=False)
    axes.set_xticks(range(len(conditions)), [each.condition.replace("noise ", "noise\n") for each in conditions])
    axes.set_ylim(0, 1 if has_accuracy else None)
    axes.yaxis.set_major_formatter(_percent)
    return _with_legend(figure, axes)


def learning_curve(result: Result) -> Figure:
    figure, axes = _axes("Step", literal(result.curve_label.capitalize()), height=2.4)
    marker = "." if len(result.curve) < 40 else ""
    axes.plot(range(1, len(result.curve) + 1), result.curve, marker=marker, color=COLOURS[0])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def speaker_map(table: ScoreTable) -> Figure | None:
    """Test recordings by the first two principal components of their scores. None if there are too few to place."""
    rows = np.flatnonzero(np.isfinite(table.ratios).all(axis=1))
    rows = rows[:: len(rows) // MAPPED_RECORDINGS + 1]
    if len(rows) < 3 or len(table.names) < 2:
        return None
    ratios, truths = table.ratios[rows], table.truths[rows]
    if len(table.names) > 2:  # How high all of a recording's scores lie says nothing about whose it is.
        ratios = ratios - ratios.mean(axis=1, keepdims=True)
    points = fit_pca(ratios, keep=2).apply(ratios)
    figure, axes = _axes(
        "First component",
        "Second component",
        height=WIDTH_INCHES if len(table.names) > 6 else HEIGHT_INCHES,
        grid=False,
    )
    colours = np.where(truths == NOBODY, "#bbbbbb", np.take(COLOURS, truths, mode="wrap"))
    axes.scatter(
        points[:, 0], points[:, 1], s=40 if len(rows) < 60 else 9, c=colours.tolist(), alpha=0.55, linewidths=0
    )
    _name_clusters(axes, points, truths, table.names)
    axes.margins(0.1)
    axes.set(xticks=[], yticks=[])
    return figure


def _name_clusters(axes: Axes, points: Floats, truths: Ints, names: Sequence[str]) -> None:
    """A name at the middle of each speaker's points, where it would cover no other."""
    letter = np.ptp(points, axis=0) * (0.02, 0.045)
    taken: list[tuple[Floats, int]] = []
    for speaker in np.unique(truths[truths != NOBODY]).tolist():
        centre, name = np.median(points[truths == speaker], axis=0), literal(names[speaker], longest=16)
        if not any((abs(centre - other) < letter * ((len(name) + width) / 2 + 1, 1)).all() for other, width in taken):
            taken.append((centre, len(name)))
            axes.annotate(name, tuple(centre), (0, 3), textcoords="offset points", ha="center", size=8)


def _axes(x_label: str, y_label: str, *, height: float = HEIGHT_INCHES, grid: bool = True) -> tuple[Figure, Axes]:
    figure = new_figure(WIDTH_INCHES, height)
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    if grid:
        axes.grid(color="#e8e8e8")
    return figure, axes


def _percent(fraction: float, _: float) -> str:
    return f"{100 * fraction:.3g}%"


def _with_legend(figure: Figure, axes: Axes) -> Figure:
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False, fontsize=9)
    return figure
