"""The command line: one file a command, and the only code that prints."""

import gc
import io
import os
import sys
import warnings
from importlib import import_module
from typing import Any

import click

from speakerid.cli.output import complain, note
from speakerid.errors import SettingError, SpeakerIdError

COMMANDS = (
    "enroll",
    "identify",
    "verify",
    "compare",
    "embed",
    "timeline",
    "listen",
    "use",
    "list",
    "rename",
    "remove",
    "export",
    "evaluate",
    "calibrate",
    "inspect",
    "classifiers",
    "train-background",
)
INTERRUPTED = 130


def _show_log(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from speakerid.cli.verbose import showing_log

        ctx.find_root().with_resource(showing_log())


VERBOSE = click.Option(
    ["-v", "--verbose"], is_flag=True, expose_value=False, callback=_show_log, help="Tell what is being done."
)


class Commands(click.Group):
    """Imports a command only when it is wanted, gives it -v, and turns errors into one line and an exit code."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command = import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command
        if VERBOSE not in command.params:
            command.params.append(VERBOSE)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
                return super().invoke(ctx)
        except SpeakerIdError as error:
            complain(str(error))
            ctx.exit(2 if isinstance(error, SettingError) else 1)
        except BrokenPipeError:
            raise  # Click ends quietly when a reader such as `head` has had enough.
        except OSError as error:
            complain(f"{error.filename or 'the output'}: {error.strerror or error}; check the path and the disk")
            ctx.exit(1)
        except KeyboardInterrupt:
            complain("interrupted")
            ctx.exit(INTERRUPTED)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="speakerid")
def cli() -> None:
    """Tell who is speaking.

    \b
    Example:
      speakerid enroll Ada memos/ada
      speakerid identify call.m4a
    """


def main() -> None:
    # Work is spread over the cores a file at a time. BLAS's own threads would only fight that, and slow the start.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, "1")
    gc.set_threshold(50_000)  # Importing makes many objects and no garbage.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        cli(prog_name="speakerid")
    except SystemExit as end:
        if end.code == INTERRUPTED:  # Threads may be deep in a long file; nothing that they hold needs saving.
            sys.stderr.flush()
            os._exit(INTERRUPTED)
        gc.freeze()  # Spares the interpreter a last collection.
        raise
