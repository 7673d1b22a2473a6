import click

from speakerid._support.names import printable
from speakerid.cli.options import db_option, json_option
from speakerid.cli.output import counted, note, print_json, say


@click.command("remove")
@click.argument("name")
@click.option("--recording", metavar="N", type=int, help="Only this recording, by its number in `speakerid list NAME`.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@db_option
@json_option
def command(name: str, recording: int | None, yes: bool, db: str, as_json: bool) -> None:
    """Erase a speaker, or one of their recordings.

    The audio and all that was learned from it are overwritten in the store. This cannot be undone.

    \b
    Examples:
      speakerid remove Ada
      speakerid remove Ada --recording 7 --yes
    """
    from speakerid._support.names import clean_name
    from speakerid.recognizer import Recognizer

    name = clean_name(name)
    with Recognizer(db) as recognizer:
        stored = recognizer.recordings(name)
        doomed = [each for each in stored if recording in (None, each.number)]
        whole = len(doomed) == len(stored)
        what = f"{name} and {counted(len(stored), 'recording')}" if whole else f"recording {recording} of {name}"
        if doomed and not yes:
            _ask(f"Erase {what}?")
        recognizer.remove(name, recording=recording)
    if as_json:
        print_json({"speaker": name, "removed_recordings": len(doomed), "still_enrolled": not whole})
    else:
        say(f"Erased {what}.")


def _ask(question: str) -> None:
    try:
        click.confirm(printable(question), abort=True, err=True)
    except click.Abort:
        note("Nothing was erased; --yes erases without asking.")
        raise click.exceptions.Exit(1) from None
