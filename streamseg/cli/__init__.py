"""The `streamseg` command. Each subcommand has a file, and imports what is heavy only when it runs."""

import glob
import logging
import re
import reprlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ..errors import StreamsegError
from . import bench, demo, devices, eval, eval_camvid, run, warmup


class _Discreet(TyperGroup):
    """Usage errors quote the argument at fault, which may be an address in the wrong place."""

    def make_context(self, *arguments: Any, **options: Any) -> Any:
        with _hiding_addresses():
            return super().make_context(*arguments, **options)

    def invoke(self, ctx: Any) -> Any:
        with _hiding_addresses():
            return super().invoke(ctx)


@contextmanager
def _hiding_addresses() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(message := getattr(error, "message", None), str):
            vars(error)["message"] = _without_addresses(message)
        raise


def _without_addresses(message: str) -> str:
    """The message, less each argument that may be an address, whether it is quoted or made a path."""
    for argument in sys.argv[1:]:
        from ..sources.urls import HIDDEN, without_secrets

        value = re.sub(r"^(--[\w-]+=)?(\w+=)?", "", argument)
        # The name of a source is shown on purpose, and may be all of its address.
        if without_secrets(value) == HIDDEN and not re.fullmatch(r"\w+://[\w.-]*(:\d+)?", value):
            for form in (value, repr(value)[1:-1], reprlib.repr(value)[1:-1], str(Path(value))):
                message = message.replace(form, HIDDEN)
    return message


app = typer.Typer(
    cls=_Discreet,
    help="Masks of moving things and clusters of tracked points, live, from any camera.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(run.run)
app.command()(devices.devices)
app.command()(demo.demo)
eval.app.command()(eval_camvid.camvid)
app.add_typer(eval.app, name="eval")
app.command()(bench.bench)
app.command()(warmup.warmup)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"streamseg {version('streamseg')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


class _Notices(logging.Handler):
    """Looks stderr up for each line, so that a progress display can keep lines above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        print(f"streamseg: {self.format(record)}", file=sys.stderr)


def main() -> None:
    """Run the command line. An error of ours is one line on stderr."""
    log = logging.getLogger("streamseg")
    log.setLevel(logging.INFO)
    log.addHandler(_Notices())
    arguments = sys.argv[1:]
    if sys.platform == "win32":
        # Its shells expand no wildcards. Typer would, but also $NAME and %NAME%, which passwords may hold.
        arguments = [path for given in arguments for path in sorted(glob.glob(given)) or [given]]  # noqa: PTH207
    try:
        app(arguments, prog_name="streamseg")
    except StreamsegError as error:
        sys.exit(f"streamseg: {_without_addresses(str(error))}")
