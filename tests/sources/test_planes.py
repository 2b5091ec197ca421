"""Large frames, which stay in the decoder's planes."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import streamseg
from media import QUICK, number_of, read_all, segment, write_video
from streamseg.frames.picture import Picture
from streamseg.sources.planes import Planes

SIZE = (1366, 770)


def tagged(colorspace, color_range):
    def edit(track):
        coder = track.codec_context
        coder.colorspace, coder.color_range = colorspace, color_range

    return edit


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("planes") / "a.mp4", 4, SIZE)


@pytest.mark.parametrize(
    ("codec", "pixels", "tags"),
    [
        ("libx264", "yuv420p", (1, 1)),
        ("libx264", "yuv444p", (6, 2)),
        ("mjpeg", "yuvj422p", (5, 2)),
        ("ffv1", "yuv420p", (9, 2)),
    ],
)
def test_the_working_picture_is_that_of_the_converted_frame(tmp_path, codec, pixels, tags):
    path = write_video(tmp_path / "a.mkv", 1, SIZE, codec=codec, pixels=pixels, edit=tagged(*tags))
    ((frame,), _) = read_all(path)
    assert isinstance(frame.pixels, Planes)
    direct, converted = Picture.from_frame(frame.pixels, 256), Picture.from_frame(frame.image, 256)
    error = direct.bgr - converted.bgr.astype(int)
    assert direct.input_shape == SIZE[::-1]
    assert np.abs(error).mean() < 2
    assert np.abs(error[97:100, :4].mean(axis=(0, 1))).max() < 4, "the red square keeps its colour"


def test_outputs_without_pictures_convert_no_frame(video, tmp_path, monkeypatch):
    monkeypatch.setattr(Planes, "full", None)
    outputs = {kind: tmp_path / kind for kind in ("jsonl", "events", "tracks", "masks")}
    (summary,) = streamseg.run(video, drop=False, rle=True, **outputs, **QUICK)
    assert (summary.frames, summary.error) == (4, None)


def test_kept_results_give_their_own_frames_after_the_source_has_closed(video):
    results = list(segment(video))
    assert number_of(pickle.loads(pickle.dumps(results[1])).frame) == 1
    assert number_of(replace(results[2], index=9).frame) == 2
    assert [number_of(result.frame) for result in results] == [0, 1, 2, 3]
    assert results[0].frame is results[0].frame
    assert (results[0].shape, results[0].frame.shape) == (SIZE[::-1], (*SIZE[::-1], 3))
