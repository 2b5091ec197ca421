"""`streamseg run`."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import ConfigError
from .options import ConfigOption, PresetOption, SetOption, build_config, key_values
from .process import keep_ray_private, tune_for_streaming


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
    video: Annotated[str | None, _option("PATH", "Write H.264 video; - is stdout.")] = None,
    masks: Annotated[str | None, _option("DIR", "Write a palette PNG of object ids for each frame.")] = None,
    view: Annotated[
        str, _option("NAME", "The video shows: overlay, mask, cutout, clusters, flow...")
    ] = "overlay",
    lossless: Annotated[bool, _flag("--lossless", "Write raw video in NUT; grey for the mask.")] = False,
    points: Annotated[bool, _flag("--points", "Add points and histograms to the JSON.")] = False,
    rle: Annotated[bool, _flag("--rle", "Add masks to the JSON, as COCO RLE.")] = False,
    overwrite: Annotated[bool, _flag("--overwrite", "Replace existing outputs.")] = False,
    preview: Annotated[bool, _flag("--preview", "Show the results live in a browser.")] = False,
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
    transport: Annotated[str | None, _option("tcp|udp", "RTSP transport. Default: TCP, else UDP.")] = None,
    input_format: Annotated[str | None, _option("NAME", "An FFmpeg demuxer or device.")] = None,
    input_option: Annotated[
        list[str] | None, _option("KEY=VALUE", "An FFmpeg option; may be repeated.")
    ] = None,
    ray: Annotated[str | None, _option("ADDRESS", "A Ray cluster; auto finds one, local starts one.")] = None,
) -> None:
    """Segment cameras, streams, pipes or files.

    With several sources, put {name} in each output's path.
    """
    tune_for_streaming(video=bool(video))
    from ..running.batch import Batch, make_plans
    from ..sinks.base import is_stdout
    from ..sinks.outputs import Outputs
    from ..sources.address import in_natural_order, is_image
    from ..stream import split_settings
    from .status import describe
    from .terminal import run_batch

    chosen, options = split_settings(
        None,
        build_config(preset, config, settings),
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
            transport=transport,
            input_format=input_format,
            input_options=key_values("--input-option", input_option),
        ),
    )
    outputs = Outputs(jsonl, video, masks, view, lossless, points, rle, overwrite)
    for option, needed in outputs.unused:
        typer.echo(f"streamseg: --{option} has no effect without --{needed}", err=True)
    if preview and ray:
        raise ConfigError("--preview cannot show streams that run on Ray")
    # The shell expands an unquoted glob of images into many arguments, which are still one sequence.
    one_sequence = len(sources) > 1 and all(map(is_image, sources))
    plans = make_plans(
        [in_natural_order(map(Path, sources))] if one_sequence else sources, chosen, options, outputs
    )

    with ExitStack() as stack:
        watch = None
        if preview:
            from ..preview import Preview

            page = stack.enter_context(Preview(host, port))
            typer.echo(f"Preview at {page.url}", err=True)
            watch = page.attach
        if ray:
            if ray == "local":
                keep_ray_private()
            from ..running.remote import join_cluster

            join_cluster(ray)
        batch = Batch.of(plans, ray=bool(ray), watch=watch)
        # Lines of JSON on the same terminal would tear the progress display.
        status = run_batch(batch, progress=not (jsonl and is_stdout(jsonl) and sys.stdout.isatty()))
    if sys.stderr.isatty() or not outputs.targets:
        for summary in batch.summaries():
            if summary.frames:
                typer.echo(describe(summary), err=True)
    raise typer.Exit(status)
