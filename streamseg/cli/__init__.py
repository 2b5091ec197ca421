"""The `streamseg` command. Each subcommand has a file, and imports what is heavy only when it runs."""

import logging
import sys
from typing import Annotated

import typer

from ..errors import StreamsegError
from . import bench, demo, devices, eval, eval_camvid, run, warmup

app = typer.Typer(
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
    try:
        app(prog_name="streamseg")
    except StreamsegError as error:
        sys.exit(f"streamseg: {error}")
