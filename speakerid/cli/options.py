"""Options that several commands share. Each group reaches its command as one argument."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypedDict

import click

from speakerid._support.progress import Progress
from speakerid.cli.output import progress_bar
from speakerid.errors import StoreError
from speakerid.settings import (
    DEFAULT_CLASSIFIER,
    DEFAULT_STORE,
    DEFAULT_STRANGER_PRIOR,
    DEFAULT_THRESHOLD,
)

if TYPE_CHECKING:
    from speakerid._support.threads import Executor
    from speakerid.decision.policy import Policy
    from speakerid.recognizer import Recognizer
    from speakerid.sources import Source

Function: TypeAlias = Callable[..., Any]
Decorator: TypeAlias = Callable[[Function], Function]

db_option = click.option(
    "--db",
    metavar="FILE",
    envvar="SPEAKERID_DB",
    default=DEFAULT_STORE,
    show_default=True,
    show_envvar=True,
    help="The store.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
csv_option = click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
force_option = click.option(
    "--force", is_flag=True, help="Let the output replace another file, but never a store, recording or input."
)
channel_option = click.option(
    "--channel", metavar="N", type=click.IntRange(1), help="Use one channel, counted from 1, and not the mix."
)
track_option = click.option(
    "--track", metavar="N", type=click.IntRange(1), help="Use one audio track, counted from 1, and not the mix."
)
threshold_option = click.option(
    "--threshold", metavar="P", type=float, help=f"Accept from this probability.  [default: {DEFAULT_THRESHOLD}]"
)
pattern_option = click.option("--pattern", help="Read speakers from file names, as in '{digit}_{speaker}_{take}'.")


class Part(TypedDict):
    """Which part of each file to read, as keyword arguments. None is the mix."""

    channel: int | None
    track: int | None


class Method(NamedTuple):
    """How to recognise. What is None or missing is left to the store."""

    classifier: str | None
    settings: dict[str, str]
    background: str | None
    jobs: int | None
    scheduler: str | None = None

    @property
    def files(self) -> list[str | None]:
        """The options that may name a file."""
        return [self.background, *self.settings.values()]

    @staticmethod
    def in_force(recognizer: Recognizer) -> dict[str, Any]:
        """A recognizer's classifier, settings and background, as keyword arguments for work that needs no store."""
        classifier = recognizer.configuration().wideband
        name, background = classifier.registered_name, classifier.background.path
        return {"classifier": name, "settings": classifier.settings, "background": background}

    def open_if_there(self, db: str) -> AbstractContextManager[tuple[Recognizer, Progress | None]]:
        """For work that needs no store. One that was named on the command line must be there."""
        if db != DEFAULT_STORE and db != os.environ.get("SPEAKERID_DB") and not os.path.exists(db):  # noqa: PTH110
            raise StoreError(f"{db}: there is no such store; check the name, or leave out --db")
        return self.open(db)

    @contextmanager
    def open(self, db: str | None) -> Iterator[tuple[Recognizer, Progress | None]]:
        """A recognizer that reports its long work on a progress bar, and that bar for the command's own use."""
        from speakerid.recognizer import Recognizer

        given = self._asdict()
        with (
            progress_bar() as progress,
            _cluster(given.pop("scheduler")) as executor,
            Recognizer(db, **given, executor=executor, progress=progress) as recognizer,
        ):
            yield recognizer, progress


def _cluster(address: str | None) -> AbstractContextManager[Executor | None]:
    if address is None:
        return nullcontext()
    import logging

    from speakerid.cluster import Cluster

    if not logging.getLogger("speakerid").isEnabledFor(logging.DEBUG):
        logging.disable()  # Dask logs a traceback for each fault that is then reported in one line.
    return Cluster(address)


def grouped(name: str, build: Callable[..., Any], **options: Decorator) -> Decorator:
    """Adds `options`, each named by its parameter, and gives the command `name=build(**their values)`."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def wrapper(**given: Any) -> Any:
            values = {key: given.pop(key) for key in options}
            return function(**given, **{name: build(**values)})

        decorated: Function = wrapper
        for option in reversed(options.values()):
            decorated = option(decorated)
        return decorated

    return decorate


def _pairs(texts: Iterable[str], option: str, split: Callable[[str, str], tuple[str, str, str]]) -> dict[str, str]:
    pairs = {}
    for text in texts:
        key, equals, value = split(text, "=")
        if not equals:
            raise click.BadParameter(f"{text!r} has no '='", param_hint=option)
        pairs[key.strip()] = value
    return pairs


def _method(
    classifier: str | None,
    sets: Iterable[str],
    reduce: str | None,
    encoder: str | None,
    background: str | None,
    jobs: int | None,
    scheduler: str | None,
) -> Method:
    if jobs is not None and scheduler is not None:
        raise click.UsageError("give --jobs or --scheduler, not both: a cluster's workers have their own threads")
    named = {key: value for key, value in {"reduce": reduce, "encoder": encoder}.items() if value is not None}
    return Method(classifier, _pairs(sets, "--set", str.partition) | named, background, jobs, scheduler)


def _policy(threshold: float | None, closed_set: bool, priors: Iterable[str], stranger_prior: float) -> Policy:
    from speakerid.decision.policy import Policy

    weights = {name: click.FLOAT(weight) for name, weight in _pairs(priors, "--prior", str.rpartition).items()}
    return Policy(threshold, closed_set, weights, stranger_prior)


part_options = grouped("part", Part, channel=channel_option, track=track_option)

method_options = grouped(
    "method",
    _method,
    classifier=click.option(
        "--classifier",
        metavar="NAME",
        help=f"See `speakerid classifiers`.  [default: the store's, or {DEFAULT_CLASSIFIER}]",
    ),
    sets=click.option("--set", "sets", metavar="KEY=VALUE", multiple=True, help="Change a setting of the classifier."),
    reduce=click.option(
        "--reduce", metavar="HOW", help="For classic methods: pca, adaboost, forward, backward or none."
    ),
    encoder=click.option("--encoder", metavar="MODEL", help="For neural: an ONNX file, or OWNER/REPO[:FILE]."),
    background=click.option("--background", metavar="FILE", help="A model from train-background, or 'bundled'."),
    jobs=click.option("--jobs", metavar="N", type=click.IntRange(1), help="Threads.  [default: all cores]"),
    scheduler=click.option(
        "--scheduler", metavar="ADDRESS", help="Work on a trusted Dask cluster that sees the files."
    ),
)

policy_options = grouped(
    "policy",
    _policy,
    threshold=threshold_option,
    closed_set=click.option("--closed-set", is_flag=True, help="Nobody is a stranger: always name the best."),
    priors=click.option(
        "--prior",
        "priors",
        metavar="NAME=WEIGHT",
        multiple=True,
        help="Expect a speaker more or less often than the others' 1.",
    ),
    stranger_prior=click.option(
        "--stranger-prior",
        metavar="P",
        default=DEFAULT_STRANGER_PRIOR,
        show_default=True,
        help="The share of strangers to expect.",
    ),
)


def with_standard_input(paths: Sequence[str]) -> Iterator[Source]:
    """The paths, with '-' as standard input under that name."""
    if paths.count("-") > 1:
        raise click.UsageError("'-' is given twice, but standard input can be read only once")
    for path in paths:
        if path != "-":
            yield path
        elif sys.stdin is None or sys.stdin.isatty():
            raise click.UsageError("'-' reads audio from a pipe, and there is none")
        else:
            stream = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
            stream.raw.name = path  # type: ignore[attr-defined]
            yield stream
