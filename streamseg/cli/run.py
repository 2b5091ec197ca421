"""`streamseg run`."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import ConfigError
from .options import ConfigOption, PresetOption, SetOption, build_config, key_values
from .process import tune_for_streaming
from .shapes import with_shapes


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


def _flag(name: str, text: str) -> Any:
    return typer.Option(name, help=text, show_default=False)


def run(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE",
            help="A camera's number or name, a URL, a file, a folder or glob of images, - for stdin, "
            "or env:NAME to take it from the environment.",
        ),
    ],
    jsonl: Annotated[str | None, _option("PATH", "Write a line of JSON for each frame; - is stdout.")] = None,
    video: Annotated[
        str | None,
        _option("PATH", "Write H.264 video; - is stdout. An rtsp(s), rtmp(s) or udp address publishes it."),
    ] = None,
    masks: Annotated[str | None, _option("DIR", "Write a palette PNG of object ids for each frame.")] = None,
    events: Annotated[
        str | None, _option("PATH", "Write a line of JSON for each event; - is stdout.")
    ] = None,
    clips: Annotated[str | None, _option("DIR", "Write an MP4 and a JPEG of each episode.")] = None,
    tracks: Annotated[
        str | None, _option("PATH", "Write a row per object per frame: .csv, or .txt for MOT.")
    ] = None,
    zone: Annotated[
        list[str] | None,
        _option("NAME=X,Y,X,Y...", "A polygon, or a box's two corners, in 0..1; may be repeated."),
    ] = None,
    line: Annotated[
        list[str] | None, _option("NAME=X,Y,X,Y", "A line to count crossings of; may be repeated.")
    ] = None,
    clip_before: Annotated[str, _option("TIME", "What a clip shows before its episode (2).")] = "2",
    clip_after: Annotated[str, _option("TIME", "What a clip shows after its episode (1).")] = "1",
    audio: Annotated[
        bool, _flag("--audio/--no-audio", "Keep the sound in video and clips (default).")
    ] = True,
    view: Annotated[
        str, _option("NAME", "The video shows: overlay, mask, cutout, blur, clusters, flow...")
    ] = "overlay",
    lossless: Annotated[bool, _flag("--lossless", "Write raw video in NUT; grey for the mask.")] = False,
    points: Annotated[bool, _flag("--points", "Add points and histograms to the JSON.")] = False,
    rle: Annotated[bool, _flag("--rle", "Add masks to the JSON, as COCO RLE.")] = False,
    overwrite: Annotated[bool, _flag("--overwrite", "Replace existing outputs.")] = False,
    preview: Annotated[bool, _flag("--preview", "Show the results in a browser.")] = False,
    port: Annotated[int, _option("N", "The preview's port (8765); 0 picks a free one.")] = 8765,
    host: Annotated[str, _option("ADDRESS", "The preview's address (127.0.0.1).")] = "127.0.0.1",
    preset: PresetOption = None,
    config: ConfigOption = None,
    settings: SetOption = None,
    start: Annotated[str | None, _option("TIME", "Begin at 90, 1:30 or 00:01:30.5 of a recording.")] = None,
    duration: Annotated[str | None, _option("TIME", "Stop after this much video.")] = None,
    max_frames: Annotated[int | None, _option("N", "Stop after this many frames.")] = None,
    fps: Annotated[float | None, _option("RATE", "Of a camera, or of frames without timestamps.")] = None,
    size: Annotated[str | None, _option("WxH", "Of a camera, or of raw video.")] = None,
    pixel_format: Annotated[str | None, _option("NAME", "Of a camera, or of raw video (bgr24).")] = None,
    drop: Annotated[
        bool | None, _flag("--drop/--no-drop", "Take only the newest frame. Default: for live sources.")
    ] = None,
    timeout: Annotated[float, _option("SECONDS", "Silence after which a source is lost (5).")] = 5.0,
    retries: Annotated[int | None, _option("N", "Give up after N failed reconnections in a row.")] = None,
    wait: Annotated[bool, _flag("--wait", "Wait for a camera that is not up yet.")] = False,
    insecure: Annotated[bool, _flag("--insecure", "Accept a self-signed or any other certificate.")] = False,
    transport: Annotated[str | None, _option("tcp|udp", "RTSP transport. Default: TCP, else UDP.")] = None,
    input_format: Annotated[str | None, _option("NAME", "An FFmpeg demuxer or device.")] = None,
    input_option: Annotated[
        list[str] | None, _option("KEY=VALUE", "An FFmpeg option; may be repeated.")
    ] = None,
    ray: Annotated[str | None, _option("ADDRESS", "A running Ray cluster; auto finds one.")] = None,
) -> None:
    """Segment cameras, streams, pipes or files.

    With several sources, put {name} in each output's path.
    """
    tune_for_streaming(video=bool(video))
    from ..running.batch import Batch
    from ..running.plan import make_plans
    from ..sinks.base import is_stdout
    from ..sinks.outputs import Outputs
    from ..sources.address import in_natural_order, is_image
    from ..stream import split_settings
    from .status import describe
    from .terminal import run_batch

    chosen, options = split_settings(
        None,
        with_shapes(build_config(preset, config, settings), zone or [], line or []),
        dict(  # noqa: C408
            start=start,
            duration=duration,
            max_frames=max_frames,
            fps=fps,
            size=size,
            pixel_format=pixel_format,
            drop=drop,
            timeout=timeout,
            retries=retries,
            wait=wait,
            insecure=insecure,
            transport=transport,
            input_format=input_format,
            input_options=key_values("--input-option", input_option),
        ),
    )
    outputs = Outputs(
        jsonl=jsonl,
        video=video,
        masks=masks,
        events=events,
        clips=clips,
        tracks=tracks,
        view=view,
        lossless=lossless,
        points=points,
        rle=rle,
        overwrite=overwrite,
        audio=audio,
        clip_before=_seconds("--clip-before", clip_before),
        clip_after=_seconds("--clip-after", clip_after),
    )
    for option, needed in outputs.unused:
        flag = "no-audio" if option == "audio" else option.replace("_", "-")
        typer.echo(f"streamseg: --{flag} has no effect without --{needed}", err=True)
    if preview and ray:
        raise ConfigError("--preview cannot show streams that run on Ray")
    # The shell expands an unquoted glob of images into many arguments, which are still one sequence.
    one_sequence = len(sources) > 1 and all(map(is_image, sources))
    plans = make_plans(
        [in_natural_order(map(Path, sources))] if one_sequence else sources, chosen, options, outputs, config
    )

    with ExitStack() as stack:
        if ray:
            from ..running.remote import join_cluster

            join_cluster(ray)
        if preview:
            from .preview import previewed

            batch = stack.enter_context(previewed(plans, sources, host, port))
        else:
            batch = Batch.of(plans, ray=bool(ray))
        # Lines of text on the same terminal would tear the progress display.
        printing = any(map(is_stdout, outputs.paths.values())) and sys.stdout.isatty()
        status = run_batch(batch, progress=not printing)
        if sys.stderr.isatty() or not outputs.targets:
            for summary in batch.summaries():
                if summary.frames:
                    typer.echo(describe(summary), err=True)
    raise typer.Exit(status)


def _seconds(option: str, text: str) -> float:
    from ..sources.options import parse_time

    try:
        return parse_time(text)
    except ValueError as error:
        raise ConfigError(f"{option}: {error}") from None
