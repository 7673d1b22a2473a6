from __future__ import annotations

from typing import TYPE_CHECKING

import click

from speakerid.cli.options import json_option
from speakerid.cli.output import note, print_json, print_table, say
from speakerid.errors import SettingError
from speakerid.settings import DEFAULT_CLASSIFIER

if TYPE_CHECKING:
    from speakerid.classifiers.base import Classifier, Setting


@click.command("classifiers")
@click.argument("name", required=False)
@json_option
def command(name: str | None, as_json: bool) -> None:
    """List the methods, what each is good for, and its settings.

    \b
    Examples:
      speakerid classifiers
      speakerid classifiers mlp
      speakerid identify call.wav --classifier mlp --set hidden=200,100
    """
    from speakerid.classifiers import classifier_names, find_classifier

    for each in classifier_names() if name is None else [name]:
        try:
            kind = find_classifier(each)
        except SettingError as error:
            if name is not None:
                raise
            note(f"Warning: {error}")
        else:
            (_print_fields if as_json else _print_text)(each, kind)


def _print_fields(name: str, kind: type[Classifier]) -> None:
    settings = {key: vars(setting) for key, setting in kind.options.items()}
    is_default = name == DEFAULT_CLASSIFIER
    print_json({"classifier": name, "default": is_default, "description": kind.description, "settings": settings})


def _print_text(name: str, kind: type[Classifier]) -> None:
    from textwrap import wrap

    for line in wrap(f"{name}{' (the default)' if name == DEFAULT_CLASSIFIER else ''}: {kind.description}", 100):
        say(line)
    if kind.options:
        rows = ((f"  {key}", str(setting.default), _meaning(setting)) for key, setting in kind.options.items())
        print_table(("  Setting", "Default", "Meaning"), rows)
    say("")


def _meaning(setting: Setting) -> str:
    return f"{setting.help}: {', '.join(setting.choices)}" if setting.choices else setting.help
