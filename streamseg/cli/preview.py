"""`streamseg run --preview`: the page around a batch, and how long it stays afterwards."""

import contextlib
import functools
import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence

import typer

from ..errors import SourceError
from ..preview import Preview
from ..running.batch import Batch
from ..running.plan import Plan
from ..sources.address import Address


@contextlib.contextmanager
def previewed(plans: Sequence[Plan], typed: Sequence[str], host: str, port: int) -> Iterator[Batch]:
    """Gives a batch whose sources, `typed` by the user, are on the page in that order.

    After the block, the page stays if there is a recording to review.
    """
    with Preview(host, port) as page:
        channels = [
            page.announce(_name(plan, text), _address(plan), plan.config, plan.options)
            for plan, text in zip(plans, typed, strict=False)  # Many images are one plan.
        ]
        # By identity, as a file may be named twice.
        by_address = {id(plan.source): channel for plan, channel in zip(plans, channels, strict=True)}
        batch = Batch.of(plans, watch=lambda stream: by_address[id(stream.address)].attach(stream))
        for place, channel in enumerate(channels):
            channel.failure = functools.partial(_failure, batch, place)
        typer.echo(f"Preview at {page.url}", err=True)
        yield batch
        done = zip(plans, batch.summaries(), strict=True)
        if not batch.stopped and any(plan.can_wait and summary.frames for plan, summary in done):
            _stay(page)


def _address(plan: Plan) -> Address | None:
    return plan.source if isinstance(plan.source, Address) else None


def _name(plan: Plan, typed: str) -> str:
    """A source that was not found goes by what was typed, unless its error had to hide a part of that."""
    return (
        typed if isinstance(plan.source, SourceError) and typed and typed in str(plan.source) else plan.name
    )


def _failure(batch: Batch, place: int) -> str | None:
    return batch.summaries()[place].error


def _stay(page: Preview) -> None:
    """On a terminal until Ctrl-C, and elsewhere for as long as someone has the page open."""
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), sys.stdout.fileno())  # A program that reads an output must see its end.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):
        if os.isatty(0) and sys.stderr.isatty():
            typer.echo(f"Done. The preview stays at {page.url} until Ctrl-C.", err=True)
            while True:
                time.sleep(1)
        page.wait()
