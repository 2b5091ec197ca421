"""`streamseg run`."""

from .options import ConfigOption, PresetOption, SetOption, build_config


def run(
    source: str,
    video: str | None = None,
    preset: PresetOption = None,
    config: ConfigOption = None,
    settings: SetOption = None,
) -> None:
    """Segment a camera, stream, pipe or file."""
    from ..sinks import VideoSink
    from ..stream import segment
    from .session import run_stream

    stream = segment(source, config=build_config(preset, config, settings))
    run_stream(stream, [VideoSink(video)] if video else [])
