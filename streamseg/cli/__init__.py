"""The `streamseg` command. Each subcommand has a file, and imports what is heavy only when it runs."""

import sys

import typer

from ..errors import StreamsegError
from . import bench, demo, eval, run, warmup

app = typer.Typer(
    help="Masks of moving things and clusters of tracked points, live, from any camera.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(run.run)
app.command()(demo.demo)
app.add_typer(eval.app, name="eval")
app.command()(bench.bench)
app.command()(warmup.warmup)


@app.callback()
def _options() -> None:
    pass


def main() -> None:
    """Run the command line. An error of ours is one line on stderr."""
    try:
        app(prog_name="streamseg")
    except StreamsegError as error:
        sys.exit(f"streamseg: {error}")
