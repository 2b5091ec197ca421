"""`streamseg bench`."""

from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import SourceError
from .options import ConfigOption, PresetOption, SetOption, build_config

if TYPE_CHECKING:
    import numpy as np

_MAX_BYTES = 1 << 30
"""Frames are read before timing starts, to keep decoding out of it. Reading stops at this many bytes."""


def bench(
    source: Annotated[
        str | None, typer.Argument(metavar="[SOURCE]", help="As for run. By default, the demo's scene.")
    ] = None,
    preset: PresetOption = None,
    config: ConfigOption = None,
    settings: SetOption = None,
    max_frames: Annotated[int, typer.Option(min=2, metavar="N", help="Frames to read.")] = 150,
) -> None:
    """Time each stage on this machine, and compare with MOG2."""
    import cv2

    from ..evaluation.tables import markdown
    from ..evaluation.timing import Race
    from ..warmup import warm_up

    chosen = build_config(preset, config, settings)
    frames = _read(source, max_frames)
    typer.echo("Warming up; the first time, this compiles kernels.", err=True)
    cv2.setNumThreads(1)
    warm_up(chosen)
    race = Race({chosen.preset: chosen})
    race.run(frames)

    ours = race.timings[chosen.preset]
    total = sum(ours.frames)
    stages = ours.stages | {"other": max(total - sum(ours.stages.values()), 0.0)}
    height, width = frames[0][0].shape[:2]
    typer.echo(f"{len(frames)} frames of {width}x{height}; processor time on one thread\n")
    rows = [[name, 1e3 * spent / len(ours.frames), f"{spent / total:.0%}"] for name, spent in stages.items()]
    typer.echo(markdown(["stage", "ms", "share"], rows, digits=2) + "\n")
    rows = [
        [name, 1e3 * timing.mean, *(1e3 * timing.percentile(rank) for rank in (50, 90, 99, 100))]
        for name, timing in race.timings.items()
    ]
    typer.echo(markdown(["ms per frame", "mean", "median", "90%", "99%", "max"], rows, digits=2) + "\n")
    ratio = race.ratio(chosen.preset)
    typer.echo(f"{chosen.preset}: {1 / ours.mean:.0f} frames/s on one core, {ratio:.2f}x MOG2's time")


def _read(source: str | None, limit: int) -> list[tuple[np.ndarray, float]]:
    from ..scene import Scene
    from ..stream import segment

    shots = ((shot.frame, shot.timestamp) for shot in Scene(duration=None)) if source is None else source
    frames, size = [], 0
    with segment(shots, masks=False, clusters=False) as stream:
        for result in stream:
            frames.append((result.frame, result.timestamp))
            size += result.frame.nbytes
            if len(frames) == limit or size >= _MAX_BYTES:
                break
    if len(frames) < 2:
        raise SourceError(f"timing needs at least two frames, and {stream.name} has {len(frames)}")
    return frames
