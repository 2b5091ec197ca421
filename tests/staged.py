"""Real sources and outputs around objects that come and go at given times."""

from contextlib import ExitStack, closing
from dataclasses import replace

import numpy as np

from made_results import boxes_result
from media import av, ffmpeg, number_of, write_video
from streamseg import Status, load_config
from streamseg.events.detector import EventDetector
from streamseg.sinks.outputs import Outputs
from streamseg.sources import SourceOptions
from streamseg.stream import Stream


def play(source, spans, outputs, *, settings=None, each=None, **options):
    """Write a source to `outputs`, with object 7 present in each (from, to) of seconds."""
    outputs, detector = Outputs(**outputs), EventDetector()
    config = load_config(masks=False, clusters=False, working_size=64, superpixels=16, **settings or {})
    taps, present = outputs.taps(), boxes_result({7: (20, 30, 60, 70)}, (160, 96)).foreground
    with ExitStack() as stack:
        stream = stack.enter_context(Stream(source, config, SourceOptions(**options), list(taps.values())))
        stream.prepare()
        sinks = [stack.enter_context(closing(sink)) for sink in outputs.sinks(stream.fps, taps=taps)]
        for result in stream:
            if any(first - 1e-3 <= result.timestamp <= last + 1e-3 for first, last in spans):
                result = replace(result, foreground=present, status=Status.MOVING)
            events, _ = detector.update(result.objects, result.timestamp, (96, 160), config)
            if result.time:
                events = [event.dated(result.timestamp, result.time) for event in events]
            for sink in sinks:
                sink.write(replace(result, events=tuple(events)))
            if each:
                each(result)


def with_beep(path, frames, at, sound="aac", **video):
    """Numbered frames at 30 a second, and silence but for a tone from `at` seconds on."""
    silent = write_video(path.with_name("silent.mkv"), frames, **video)
    tone = f"aevalsrc='gte(t,{at})*sin(3000*t)':d={frames / 30}:s={8000 if 'law' in sound else 48000}"
    ffmpeg("-i", silent, "-f", "lavfi", "-i", tone, "-c:v", "copy", "-c:a", sound, path)
    return path


def shown(path):
    """The number and time of each frame that a player shows."""
    with av.open(str(path)) as container:
        return [
            (number_of(frame.to_ndarray(format="bgr24")), frame.time) for frame in container.decode(video=0)
        ]


def number_at_beep(path):
    """The number of the frame that is on the screen when the tone begins."""
    with av.open(str(path)) as container:
        for frame in container.decode(audio=0):
            if (loud := np.flatnonzero(np.abs(frame.to_ndarray()[0]) > 0.3)).size:
                beep = frame.time + loud[0] / frame.sample_rate
                return min(shown(path), key=lambda picture: abs(picture[1] - beep))[0]
    return None


def codecs(path):
    with av.open(str(path)) as container:
        return [stream.codec_context.codec.canonical_name for stream in container.streams]
