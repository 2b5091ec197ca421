"""`streamseg demo`."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .options import ConfigOption, PresetOption, SetOption, build_config
from .process import tune_for_streaming

if TYPE_CHECKING:
    import numpy as np

    from ..config import Config
    from ..result import Result
    from ..scene import Scene

_VIDEO = Path("streamseg-demo.mp4")


def demo(
    preset: PresetOption = None,
    config: ConfigOption = None,
    settings: SetOption = None,
    duration: Annotated[
        float | None, typer.Option(min=0.1, max=3600, metavar="SECONDS", help="6, or endless with --preview.")
    ] = None,
    preview: Annotated[bool, typer.Option("--preview", help="Show it live in the browser instead.")] = False,
    port: Annotated[int, typer.Option(metavar="N", help="The preview's port; 0 picks a free one.")] = 8765,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="The preview's address.")] = "127.0.0.1",
) -> None:
    """Segment a generated scene, score it and write streamseg-demo.mp4."""
    tune_for_streaming()
    from ..scene import Scene

    chosen = build_config(preset, config, settings)
    if preview:
        _show(Scene(duration=duration), chosen, host, port)
    else:
        _record(Scene(duration=duration or 6.0), chosen)


class _Scorer:
    """Feeds a scene to a stream, and scores the results as one of its sinks."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._truths: dict[float, np.ndarray] = {}
        self.scores: list[float] = []

    def __iter__(self) -> Iterator[tuple[np.ndarray, float]]:
        for shot in self._scene:
            self._truths[shot.timestamp] = shot.mask
            yield shot.frame, shot.timestamp

    def write(self, result: Result) -> None:
        from ..evaluation.measures import jaccard

        self.scores.append(jaccard(result.mask, self._truths.pop(result.timestamp)))

    def close(self) -> None:
        self._truths.clear()


def _record(scene: Scene, config: Config) -> None:
    from ..evaluation.measures import known_mean
    from ..sinks import VideoSink
    from ..stream import segment
    from .terminal import run_stream

    scorer = _Scorer(scene)
    summary = run_stream(segment(iter(scorer), config=config), [VideoSink(_VIDEO, overwrite=True), scorer])
    if scorer.scores:
        typer.echo(
            f"{summary.fps:.1f} frames/s at {scene.size[0]}x{scene.size[1]}, with rendering and encoding"
        )
        typer.echo(f"J = {known_mean(scorer.scores):.3f} against the scene's true masks")
        typer.echo(f"Wrote {_VIDEO}")


def _show(scene: Scene, config: Config, host: str, port: int) -> None:
    from ..preview import Preview
    from ..sources import SourceOptions
    from ..stream import Stream
    from .terminal import run_stream

    class SceneStream(Stream):
        name = "demo scene"

    with Preview(host, port) as page, SceneStream(_live(scene), config, SourceOptions(drop=True)) as stream:
        typer.echo(f"Preview at {page.url} (Ctrl-C stops it)", err=True)
        run_stream(stream, [page.attach(stream)])


def _live(scene: Scene) -> Iterator[tuple[np.ndarray, float]]:
    """Every frame of the scene, no sooner than a camera would give it. The stream drops and counts."""
    due = time.monotonic()
    for shot in scene:
        time.sleep(max(due - time.monotonic(), 0))
        yield shot.frame, shot.timestamp
        due = max(due + 1 / scene.fps, time.monotonic())
