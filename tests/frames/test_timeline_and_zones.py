"""Steps from timestamps, repeated frames, and ignore zones."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageFilter

from streamseg import ConfigError, FrameError, Segmenter, load_config
from streamseg.frames.ignore import Zones
from streamseg.frames.timeline import Timeline
from streamseg.scene import Scene

ZONE = np.zeros((40, 60), bool)
ZONE[5:21, 11:37] = True


def steps(timestamps, fps=10):
    timeline, found = Timeline(fps), []
    for timestamp in timestamps:
        timeline.advance(timestamp)
        found.append(timeline.take_step())
    return found[1:]


@pytest.mark.parametrize(
    ("timestamps", "expected"),
    [
        ([None, None, None], [0.1, 0.1]),
        ([-5, -4.5, -4.25], [0.5, 0.25]),
        ([7, 7, 7], [0.1, 0.1]),
        ([0, 0.5, 0.5, 1], [0.5, 0.5, 0.5]),
        ([9, 9.5, 0, 0.25], [0.5, 0.5, 0.25]),
        ([100, 100.5, None, 101.5], [0.5, 0.5, 0.5]),
        ([np.uint8(3), np.float32(3.5), Fraction(15, 4)], [0.5, 0.25]),
        ([0, 1, 61, 61], [1, 60, 1.2]),  # A gap counts as two steps at most towards the usual one.
    ],
)
def test_steps(timestamps, expected):
    assert steps(timestamps) == pytest.approx(expected)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.none() | st.floats(allow_nan=False, allow_infinity=False)), st.floats(1e-9, 1e4))
def test_every_step_is_positive_and_bounded(timestamps, fps):
    assert all(0.99e-4 < step < 3601 for step in steps(timestamps, fps))


@pytest.mark.parametrize("wrong", [np.nan, np.inf, "1.5", True, 10**400, 1j, [1], np.timedelta64(40, "ms")])
def test_what_is_not_a_time_is_refused_and_not_counted(wrong):
    timeline = Timeline(30)
    with pytest.raises(FrameError, match="timestamp"):
        timeline.advance(wrong)
    assert (timeline.index, timeline.elapsed) == (-1, 0)


def repeats(levels, *, allowed=True):
    timeline, found = Timeline(25), []
    for level in levels:
        timeline.advance(None)
        repeat = timeline.repeats(np.full((8, 8), level, np.uint8), allowed=allowed)
        found.append(None if repeat else round(timeline.take_step() * 25))
    return found


def test_padding_is_skipped_and_its_time_goes_to_the_next_frame():
    assert repeats([0, 50, 50, 100, 101, 100, 150]) == [1, 1, None, 2, None, None, 3]
    assert repeats([0, 50, 50], allowed=False) == [1, 1, 1]


def test_a_scene_that_stops_or_never_moved_is_not_padding():
    assert repeats([0, 50, 50, 50, 50, 50, 50]) == [1, 1, None, None, None, 4, 1]
    assert repeats([9, 9, 9]) == [1, 1, 1]


def ignored(shape=ZONE.shape, **values):
    return ~Zones(load_config(**values)).watched(shape)


def rectangle(x0, y0, x1, y1):
    return [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]


@pytest.mark.parametrize("shape", [(40, 60), (300, 100)])
def test_polygons_cover_their_union_to_within_a_pixel(shape):
    found = ignored(shape, ignore=[rectangle(0, 0, 0.5, 0.5), rectangle(0.25, 0.25, 1, 0.75)])
    y, x = (np.indices(shape) + 0.5) / np.reshape(shape, (2, 1, 1))

    def union(dx, dy):
        return (x < 0.5 + dx) & (y < 0.5 + dy) | (x > 0.25 - dx) & (abs(y - 0.5) < 0.25 + dy)

    assert found[union(0, 0)].all()
    assert not found[~union(1.01 / shape[1], 1.01 / shape[0])].any()
    assert not ignored(shape).any()


def painted(inside, outside, dtype=np.uint8):
    return Image.fromarray(np.array([outside, inside], dtype)[ZONE.astype(int)])


def with_palette(colours, **info):
    image = painted(1, 0)
    image.putpalette(colours)
    image.info |= info
    return image


IMAGES = {
    "grey.png": painted(255, 0),
    "one_bit.png": Image.fromarray(ZONE),
    "zero_and_one.png": painted(1, 0),
    "numbered.png": Image.fromarray((ZONE * np.arange(40)[:, None] - 4 * ZONE).astype(np.uint8)),
    "video_black.png": painted(235, 16),
    "blue.bmp": painted((0, 0, 200), (0, 0, 0)),
    "ringing.jpg": painted(255, 0),
    "16_bits.png": painted(65535, 300, np.uint16),
    "16_bits_zero_and_one.png": painted(1, 0, np.uint16),
    "float.tif": painted(0.5, 0, np.float32),
    "palette.png": with_palette([0, 0, 0, 128, 0, 0]),
    "clear_palette.png": with_palette([255, 255, 255, 255, 0, 0], transparency=0),
    "opaque.png": painted((255, 255, 255, 255), (0, 0, 0, 255)),
    "layer.png": painted((255, 0, 0, 100), (255, 255, 255, 0)),
    "grey_layer.png": painted((255, 255), (255, 0)),
}


@pytest.mark.parametrize("name", IMAGES)
def test_an_ignore_image_reads_as_it_looks(name, tmp_path):
    IMAGES[name].save(tmp_path / name, **({"quality": 90} if name.endswith("jpg") else {}))
    assert np.array_equal(ignored(ignore_mask=tmp_path / name), ZONE)


def test_an_ignore_image_is_turned_upright_and_stretched(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(ZONE)).save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(ignored((80, 180), ignore_mask=tmp_path / "a.png"), ZONE.repeat(2, 0).repeat(3, 1))


def test_unusable_ignore_images_name_the_cause(tmp_path):
    painted((0, 0, 0, 255), (0, 0, 0, 0)).save(tmp_path / "black_layer.png")
    Image.new("1", (20_000, 2)).save(tmp_path / "huge.png")
    (tmp_path / "text.png").write_text("no picture")
    (tmp_path / "cut.png").write_bytes((tmp_path / "black_layer.png").read_bytes()[:70])
    causes = {
        "black_layer": "white",
        "huge": "too large",
        "text": "identify",
        "cut": "trunc",
        "none": "No such",
    }
    for name, cause in causes.items():
        with pytest.raises(ConfigError, match=f"ignore_mask.*{name}.png.*{cause}"):
            ignored(ignore_mask=tmp_path / f"{name}.png")


def test_watch_is_the_opposite_of_ignore_which_wins():
    left, top = [rectangle(0, 0, 0.5, 1)], [rectangle(0, 0, 1, 0.5)]
    assert np.array_equal(ignored(watch=left), ~ignored(ignore=left))
    assert np.array_equal(ignored(watch=left, ignore=top), ~ignored(ignore=left) | ignored(ignore=top))


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
@pytest.mark.parametrize("exposure", [0.35, 1])
def test_a_zone_painted_on_a_snapshot_is_refused(tmp_path, name, exposure):
    snapshot = (next(iter(Scene((320, 180), duration=1))).frame * exposure).astype(np.uint8)
    snapshot[10:40, 10:100] = 255
    Image.fromarray(snapshot).save(tmp_path / name)
    with pytest.raises(ConfigError, match="looks like a photograph"):
        ignored(ignore_mask=tmp_path / name)


def test_several_colours_and_a_soft_brush_are_no_photograph(tmp_path):
    zones = np.zeros((200, 300, 3), np.uint8)
    zones[20:100, 20:150], zones[100:180, 20:150] = 255, (120, 0, 0)
    Image.fromarray(zones).filter(ImageFilter.GaussianBlur(3)).save(tmp_path / "a.jpg", quality=50)
    assert ignored((200, 300), ignore_mask=tmp_path / "a.jpg")[[60, 140, 100], [80, 80, 220]].tolist() == [
        1,
        1,
        0,
    ]


def test_zones_can_change_after_leaving_a_relative_image_s_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    IMAGES["grey.png"].save("a.png")
    segmenter = Segmenter(ignore_mask="a.png")
    monkeypatch.chdir(tmp_path.parent)
    segmenter.configure(watch=[rectangle(0, 0, 1, 1)])
    assert np.array_equal(~Zones(segmenter.config).watched(ZONE.shape), ZONE)
