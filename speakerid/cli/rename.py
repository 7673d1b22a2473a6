import click

from speakerid.cli.options import db_option, json_option
from speakerid.cli.output import print_json, say


@click.command("rename")
@click.argument("old")
@click.argument("new")
@db_option
@json_option
def command(old: str, new: str, db: str, as_json: bool) -> None:
    """Change a speaker's name.

    \b
    Example:
      speakerid rename Ada "Ada Lovelace"
    """
    from speakerid._support.names import clean_name
    from speakerid.recognizer import Recognizer

    old, new = clean_name(old), clean_name(new)
    with Recognizer(db) as recognizer:
        recognizer.rename(old, new)
    if as_json:
        print_json({"speaker": new, "was": old})
    else:
        say(f"{old} is now {new}.")
