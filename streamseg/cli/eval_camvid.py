"""`streamseg eval camvid`: the clusters' scores, beside other ways to cluster the same points."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from ..errors import OutputError
from .eval import JsonOption, RootArgument, track, with_nulls
from .options import ConfigOption, PresetOption, SetOption, build_config


def camvid(
    root: RootArgument,
    preset: PresetOption = None,
    config: ConfigOption = None,
    settings: SetOption = None,
    clips: Annotated[
        list[str] | None,
        typer.Option("--clip", metavar="NAME", help="Only this split or sequence; may be repeated."),
    ] = None,
    baselines: Annotated[bool, typer.Option(help="Score the other methods too, which is slow.")] = True,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw each frame's scores, as .png, .svg or .pdf.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """The clusters' scores, and the shares of ground and road users, on the CamVid layout."""
    from threadpoolctl import threadpool_limits

    from ..evaluation import camvid
    from ..evaluation.tables import markdown

    if plot and not find_spec("matplotlib"):
        raise OutputError("--plot needs matplotlib: install streamseg[plot]")
    found = camvid.find_clips(root, clips or ())
    shares = camvid.ClassTally()
    frames = camvid.score_frames(
        found, build_config(preset, config, settings), baselines=baselines, shares=shares
    )
    with threadpool_limits(1):  # on a few hundred points, scikit-learn's threads only wait for each other
        methods = camvid.best_settings(track(frames, sum(len(clip.labels) for clip in found)))
    if as_json:
        report = {
            name: {
                "setting": series.setting,
                "mean": with_nulls({measure: series.mean(measure) for measure in series.values}),
                "spread": with_nulls({measure: series.spread(measure) for measure in series.values}),
            }
            for name, series in methods.items()
        }
        report[camvid.OURS]["shares"] = with_nulls(shares.figures())
        typer.echo(json.dumps(report, indent=2))
    else:
        rows = [
            [name, series.setting, *map(series.text, camvid.MEASURES)] for name, series in methods.items()
        ]
        typer.echo(markdown(["method", "setting", *camvid.MEASURES], rows) + "\n")
        tracking = map(methods[camvid.OURS].text, camvid.TRACK_MEASURES)
        typer.echo(markdown(["method", *camvid.TRACK_MEASURES], [[camvid.OURS, *tracking]]))
        typer.echo("\n" + markdown(["share of pixels", camvid.OURS], shares.figures().items()))
    if plot:
        from ..evaluation import camvid_plot

        camvid_plot.plot(methods, plot)
