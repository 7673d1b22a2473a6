from __future__ import annotations

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import TYPE_CHECKING, BinaryIO, cast

import click

from speakerid._support.interrupts import uninterrupted
from speakerid.cli.options import (
    Method,
    channel_option,
    db_option,
    json_option,
    method_options,
    policy_options,
    with_standard_input,
)
from speakerid.cli.output import note, percent, print_json, print_table, say
from speakerid.cli.record import device_option
from speakerid.cli.timeline import CONVERSATION, print_talk_time
from speakerid.settings import MAX_CHANNELS, MAX_SAMPLE_RATE, MIN_SAMPLE_RATE
from speakerid.timeline.turns import clock

if TYPE_CHECKING:
    from speakerid.audio.microphone import Feed
    from speakerid.decision.policy import Policy
    from speakerid.timeline import Guess, Turn, TurnStream


@click.command("listen", context_settings=CONVERSATION)
@click.argument("dash", metavar="[-]", required=False)
@device_option
@click.option("--devices", is_flag=True, help="List the microphones, and stop.")
@click.option("--rate", metavar="HZ", type=click.IntRange(MIN_SAMPLE_RATE, MAX_SAMPLE_RATE), help="The rate of '-'.")
@click.option("--channels", metavar="N", type=click.IntRange(1, MAX_CHANNELS), help="Channels in '-'.  [default: 1]")
@channel_option
@policy_options
@db_option
@method_options
@json_option
def command(
    dash: str | None,
    device: str | None,
    devices: bool,
    rate: int | None,
    channels: int | None,
    channel: int | None,
    policy: Policy,
    db: str,
    method: Method,
    as_json: bool,
) -> None:
    """Say who is speaking now.

    Listens to the microphone or, given '-', to raw 16-bit little-endian PCM on standard input. Prints a line when
    the speaker changes, and each person's talk time after Ctrl-C. Nothing is saved.

    \b
    Examples:
      speakerid listen
      arecord -t raw -f S16_LE -r 16000 | speakerid listen - --rate 16000
    """
    from speakerid.timeline import TurnStream

    if devices:
        return _list_devices(as_json=as_json)
    opening = _feed(dash, device, rate, channels, channel)
    with method.open(db) as (recognizer, _):
        for narrowband in (False, True):  # A model may have to be built, and a microphone does not wait.
            recognizer.gallery().prepare(narrowband=narrowband)
    with recognizer, opening as feed:  # Without the progress bar, which would run for as long as it listens.
        stream = TurnStream(recognizer, sample_rate=feed.sample_rate, policy=policy)
        note(f"Listening to {feed.name}. Ctrl-C stops.")
        _follow(feed, stream, _Display(as_json=as_json))


def _feed(
    dash: str | None, device: str | None, rate: int | None, channels: int | None, channel: int | None
) -> AbstractContextManager[Feed]:
    from speakerid.audio.microphone import microphone, raw_pcm

    if dash is None:
        if rate or channels:
            raise click.UsageError("--rate and --channels describe standard input; give '-' as well")
        return microphone(device, channel=channel, warn=lambda message: note(f"Warning: {message}"))
    if dash != "-":
        raise click.UsageError("listen takes the microphone or '-'; for a file, use `speakerid timeline`")
    if rate is None or device is not None:
        raise click.UsageError("with '-', give its sample rate, as in --rate 16000, and no --device")
    pipe = cast("BinaryIO", next(with_standard_input([dash])))
    return nullcontext(raw_pcm(pipe, sample_rate=rate, channels=channels or 1, channel=channel))


def _list_devices(*, as_json: bool) -> None:
    from speakerid.audio.microphone import microphones

    if as_json:
        for number, name in microphones().items():
            print_json({"device": number, "name": name})
    else:
        print_table(
            ("Device", "Name"), [(str(number), name) for number, name in microphones().items()], right=["Device"]
        )


def _follow(feed: Feed, stream: TurnStream, display: _Display) -> None:
    """However the sound ends, an unplugged microphone included, what was heard is reported."""
    try:
        with suppress(KeyboardInterrupt):
            for chunk in feed.chunks:
                with uninterrupted():  # A stream stopped halfway through a chunk could not be finished.
                    display.add(stream.push(chunk))
                    display.show(stream.guess())
    finally:
        if stream.seconds:
            display.add(stream.finish())
            display.close()
    if not display.turns:
        note("No speech was heard.")


class _Display:
    def __init__(self, *, as_json: bool) -> None:
        self.turns: list[Turn] = []
        self._as_json = as_json
        self._label: str | None = None

    def show(self, guess: Guess | None) -> None:
        if guess is None or guess.label == self._label:
            return
        self._label = guess.label
        if self._as_json:
            print_json({"event": "speaking", **vars(guess)})
        else:
            say(f"{clock(guess.at_seconds):>9}  {percent(guess.probability):>4}  {guess.label}")

    def add(self, turns: Iterable[Turn]) -> None:
        for turn in turns:
            self.turns.append(turn)
            if self._as_json:
                print_json({"event": "turn", **vars(turn)})

    def close(self) -> None:
        if self.turns and not self._as_json:
            say("")
            print_talk_time(self.turns)
