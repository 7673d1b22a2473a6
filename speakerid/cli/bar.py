"""The look of the progress bar."""

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeRemainingColumn
from rich.segment import Segment, Segments

ECHO_COLUMNS = 3
"""Left free for the terminal's "^C", which would otherwise wrap and leave the bar behind."""


class Bar:
    """Only lays a line out. Rich's live display would take over standard output, and wrap the JSON written to it."""

    def __init__(self) -> None:
        self._console = Console(stderr=True)
        label, amount = (TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[amount]}"))
        self._progress = Progress(label, BarColumn(30), amount, TimeRemainingColumn(), console=self._console)
        self._tasks: dict[tuple[str, float | None], TaskID] = {}

    def line(self, task: str, done: float, total: float | None) -> tuple[str, int]:
        """The line, and the columns that it fills."""
        if (key := (task, total)) not in self._tasks:
            for finished in self._tasks.values():
                self._progress.remove_task(finished)
            self._tasks = {key: self._progress.add_task(task, total=total, completed=int(done))}
        amount = f"{done / total:4.0%}" if total else f"{done:,.0f}" if done else ""
        self._progress.update(self._tasks[key], completed=done, amount=amount)
        options = self._console.options.update_width(max(1, self._console.width - ECHO_COLUMNS))
        segments = self._console.render_lines(self._progress.get_renderable(), options, pad=False)[0]
        with self._console.capture() as captured:
            self._console.print(Segments(segments), end="")
        return captured.get(), Segment.get_line_length(segments)
