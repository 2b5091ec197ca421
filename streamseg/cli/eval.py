"""`streamseg eval`: scores on labelled video. Each data set is a command of `app`."""

import functools
import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import ConfigError, SourceError
from .options import ConfigOption, PresetOption, SetOption, build_config

if TYPE_CHECKING:
    from ..config import Config
    from ..evaluation.clips import Clip


app = typer.Typer(help="Score a preset, or ready masks, on labelled video.", no_args_is_help=True)

RootArgument = Annotated[Path, typer.Argument(metavar="ROOT", help="The data set's folder.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
_Masks = Annotated[
    Path | None, typer.Option("--masks", metavar="DIR", help="Score the ready masks in DIR/CLIP instead.")
]
_Clips = Annotated[
    list[str] | None,
    typer.Option("--clip", metavar="NAME", help="Only this clip or category; may be repeated."),
]
_Jobs = Annotated[int, typer.Option("--jobs", min=1, max=60, metavar="N", help="Clips to score at once.")]


@app.command()
def davis(
    root: RootArgument,
    preset: PresetOption = None,
    config: ConfigOption = None,
    settings: SetOption = None,
    masks: _Masks = None,
    clips: _Clips = None,
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this image set: train or val.")
    ] = None,
    stability: Annotated[bool, typer.Option(help="Measure T, the slowest of the three.")] = True,
    jobs: _Jobs = 2,
    as_json: JsonOption = False,
) -> None:
    """J, F and T on the DAVIS 2016 layout."""
    from ..evaluation import davis

    method = _method(preset, config, settings, masks)
    found = davis.find_clips(root, clips or (), split=split)
    evaluate = functools.partial(davis.evaluate, method=method, stability=stability)
    _report(evaluate, found if clips or split else _with_masks(found, masks), jobs, as_json)


@app.command()
def cdnet(
    root: RootArgument,
    preset: PresetOption = None,
    config: ConfigOption = None,
    settings: SetOption = None,
    masks: _Masks = None,
    clips: _Clips = None,
    jobs: _Jobs = 2,
    as_json: JsonOption = False,
) -> None:
    """F, false alarms, ids, followed share and time to contact on the CDnet layout."""
    from ..evaluation import cdnet

    method = _method(preset, config, settings, masks)
    found = cdnet.find_clips(root, clips or (), fps=build_config(preset, config, settings).fps)
    evaluate = functools.partial(cdnet.evaluate, method=method)
    _report(evaluate, found if clips else _with_masks(found, masks), jobs, as_json)


def _method(
    preset: str | None, config: Path | None, settings: list[str] | None, masks: Path | None
) -> Config | Path:
    if masks and (preset or config or settings):
        raise ConfigError("--masks scores ready masks, so it takes no --preset, --config or --set")
    return masks or build_config(preset, config, settings)


def _with_masks(clips: list[Clip], masks: Path | None) -> list[Clip]:
    if masks is None:
        return clips
    present = [clip for clip in clips if (masks / clip.name).is_dir()]
    if not present:
        raise SourceError(f"{masks} has no folder of masks for any clip, such as {masks / clips[0].name}")
    if len(present) < len(clips):
        typer.echo(f"Scoring the {len(present)} of {len(clips)} clips that have masks.", err=True)
    return present


def _report(
    evaluate: Callable[[Clip], dict[str, float]], clips: Sequence[Clip], jobs: int, as_json: bool
) -> None:
    from ..evaluation.clips import in_processes
    from ..evaluation.measures import by_category, overall
    from ..evaluation.tables import markdown

    shown = track(in_processes(evaluate, clips, jobs), len(clips))
    scores = dict(zip((clip.name for clip in clips), shown, strict=True))
    categories = {name: figures for name, figures in by_category(scores).items() if name}
    if as_json:
        report = {
            "clips": {name: with_nulls(figures) for name, figures in scores.items()},
            "categories": {name: with_nulls(figures) for name, figures in categories.items()},
            "overall": with_nulls(overall(scores)),
        }
        typer.echo(json.dumps(report, indent=2))
        return
    rows = [*scores.items(), *((f"{name}/*", figures) for name, figures in categories.items())]
    rows.append(("overall", overall(scores)))
    columns = list(rows[-1][1])
    cells = [[name, *(figures.get(column, math.nan) for column in columns)] for name, figures in rows]
    typer.echo(markdown(["clip", *columns], cells))


def with_nulls(figures: Mapping[str, float]) -> dict[str, float | None]:
    """The figures as JSON can hold them."""
    return {key: None if math.isnan(value) else value for key, value in figures.items()}


def track[Item](work: Iterable[Item], total: int) -> Iterable[Item]:
    """Show the work's progress on stderr, if that is a terminal."""
    from rich import console, progress

    stderr = console.Console(stderr=True)
    return progress.track(
        work, "Scoring", total, console=stderr, transient=True, disable=not stderr.is_terminal
    )
