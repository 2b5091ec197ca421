"""The `streamseg` command. Each subcommand has a file, and imports what is heavy only when it runs."""

import sys

import typer

from ..errors import StreamsegError
from . import run

app = typer.Typer(
    help="Masks of moving things and clusters of tracked points, live, from any camera.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(run.run)


@app.callback()
def _options() -> None:
    pass


def main() -> None:
    """Run the command line. An error of ours is one line on stderr."""
    try:
        app(prog_name="streamseg")
    except StreamsegError as error:
        sys.exit(f"streamseg: {error}")
