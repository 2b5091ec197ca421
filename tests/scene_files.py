"""The built-in scene as a video file."""

from contextlib import closing

import streamseg
from streamseg.scene import Scene
from streamseg.sinks import VideoSink


def write_scene(path, scene=None):
    frames = (scene or Scene((426, 240), duration=1)).frames()
    with closing(VideoSink(path, view="frame")) as video:
        for result in streamseg.segment(frames, masks=False, clusters=False):
            video.write(result)
    return path
