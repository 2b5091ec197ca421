"""The Segmenter's promises to its caller, whatever the preset."""

import dataclasses
import functools
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import streamseg
from patchwork import photograph
from streamseg import ConfigError, FrameError, Segmenter, Status
from streamseg.config import PRESETS
from streamseg.evaluation.measures import jaccard
from streamseg.scene import Scene

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")  # from other tests
every_preset = pytest.mark.parametrize("preset", PRESETS)
SMALL = {"working_size": 96, "superpixels": 300}


@functools.cache
def clip(seed=0):
    """Fourteen read-only 176x144 frames of the demo scene, taken at 15 a second."""
    frames = tuple(Scene((176, 144), fps=15, duration=14 / 15, seed=seed).frames())
    for frame in frames:
        frame.flags.writeable = False
    return frames


def crossing(count=12, *, plain=False):
    """(frame, mask) as a 40-pixel square moves 3 pixels right and 1 down in each frame of 176x144."""
    ground = np.full((144, 176, 3), 110, np.uint8) if plain else photograph(144, 176, "chelsea")
    square = photograph(40, 40)[..., ::-1]
    for step in range(count):
        frame, mask = ground.copy(), np.zeros((144, 176), bool)
        place = np.s_[40 + step : 80 + step, 30 + 3 * step : 70 + 3 * step]
        frame[place], mask[place] = square, True
        yield frame, mask


def arrays(result):
    """Every array that a result shows."""
    clusters = result.clusters
    return {
        **{name: getattr(result, name) for name in ("frame", "mask", "labels", "alpha")},
        **{name: getattr(result.layers, name) for name in ("flow", "superpixels", "smooth_flow", "odds")},
        **{f"clusters.{n}": getattr(clusters, n) for n in ("points", "labels", "ids", "trails", "regions")},
        **{f"hoof {cluster.id}": cluster.hoof for cluster in clusters.summaries},
        **({} if result.camera is None else {"camera": result.camera}),
    }


def content(result):
    """All that a result says, in a form that compares exactly."""
    summaries = [repr(dataclasses.replace(c, hoof=None)) for c in result.clusters.summaries]
    found = {name: (array.shape, hash(array.tobytes())) for name, array in arrays(result).items()}
    return found | {"rest": (result.index, result.timestamp, result.status, result.objects, summaries)}


def contents(segmenter, frames):
    return [content(segmenter.update(frame)) for frame in frames]


@functools.cache
def expected(preset, seed=0):
    return contents(Segmenter(preset, **SMALL), clip(seed))


def assert_well_formed(result, shape):
    """The types and shapes of the public interface, and that its parts agree."""
    clusters, count = result.clusters, len(result.clusters.points)
    assert (result.frame.shape, result.frame.dtype) == ((*shape, 3), np.uint8)
    assert (result.mask.shape, result.mask.dtype) == (shape, bool)
    assert (result.labels.shape, result.labels.dtype.kind) == (shape, "i")
    assert (clusters.regions.shape, clusters.regions.dtype.kind) == (shape, "i")
    assert (clusters.points.shape, clusters.points.dtype) == ((count, 2), np.float32)
    assert (clusters.labels.shape, clusters.labels.dtype.kind) == ((count,), "i")
    for name, array in (arrays(result) | {"odds": result.layers.evidence}).items():
        assert array.dtype.kind != "f" or np.isfinite(array).all(), name
    assert ((clusters.points >= -0.5) & (clusters.points <= np.subtract(shape[::-1], 0.5))).all()
    x, y = np.rint(clusters.points).astype(int).T
    assert np.array_equal(clusters.regions[y, x], clusters.labels)
    assert np.isfinite([(*cluster.centroid, *cluster.velocity) for cluster in clusters.summaries]).all()

    assert not result.labels[~result.mask].any()
    assert [item.id for item in result.objects] == np.unique(result.labels[result.labels > 0]).tolist()
    for item in result.objects:
        y, x = np.nonzero(result.labels == item.id)
        assert (item.box, item.area) == ((x.min(), y.min(), x.max() + 1, y.max() + 1), len(x))
        assert item.centroid == pytest.approx((x.mean(), y.mean()))
        assert np.isfinite([*item.velocity, *item.scene_velocity, item.age]).all()
        assert item.age >= 0
        assert 0 <= item.confidence <= 1


def assert_empty(result):
    assert not result.mask.any()
    assert result.objects == ()


@every_preset
def test_results_have_the_documented_form(preset):
    segmenter = Segmenter(preset=preset)
    for index, frame in enumerate(clip()):
        result = segmenter.update(frame)
        assert_well_formed(result, (144, 176))
        assert (result.index, result.timestamp) == (index, index / 30)
        assert np.array_equal(result.frame, frame)
    assert result.objects
    assert len(result.clusters.summaries) > 1


@every_preset
def test_a_prepared_frame_gives_what_the_frame_gives(preset):
    first = clip()
    grey = [cv2.cvtColor(frame[:121, :161], cv2.COLOR_BGR2GRAY) for frame in first[:4]]
    frames = [*first[:8], first[7], first[7], *first[8:], *grey]  # with repeats and a change of size
    plain = contents(Segmenter(preset, **SMALL), frames)
    segmenter = Segmenter(preset, **SMALL)
    assert contents(segmenter, map(segmenter.prepare, frames)) == plain
    segmenter.reset()
    assert contents(segmenter, map(Segmenter(working_size=64).prepare, frames)) == plain
    segmenter.reset()
    with ThreadPoolExecutor(1) as ahead:
        assert contents(segmenter, ahead.map(segmenter.prepare, frames)) == plain


@every_preset
@pytest.mark.parametrize("plain", [False, True], ids=["on a photograph", "on a plain ground"])
def test_a_textured_square_is_found_with_its_velocity_and_age(preset, plain):
    segmenter = Segmenter(preset)
    for index, (frame, mask) in enumerate(crossing(plain=plain)):  # noqa: B007
        result = segmenter.update(frame, 100 + index / 20)
    assert result.status is Status.MOVING
    (square,) = result.objects
    assert jaccard(result.labels == square.id, mask) > 0.6
    assert square.velocity == pytest.approx((60, 20), abs=12)
    assert 0.3 < square.age < 0.6


@every_preset
def test_interleaved_segmenters_give_what_each_gives_alone(preset):
    first, second = Segmenter(preset, **SMALL), Segmenter(preset, **SMALL)
    pairs = [
        (content(first.update(a)), content(second.update(b))) for a, b in zip(clip(), clip(1), strict=True)
    ]
    assert pairs == list(zip(expected(preset), expected(preset, 1), strict=True))
    assert expected(preset) != expected(preset, 1)
    assert any(entry["rest"][3] for entry in expected(preset)), "the clip must show objects"


@every_preset
def test_segmenters_on_threads_give_what_each_gives_alone(preset):
    alone = [expected(preset, seed) for seed in (0, 1)]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda seed: contents(Segmenter(preset, **SMALL), clip(seed)), (0, 1))) == alone


@every_preset
def test_a_pickled_segmenter_goes_on_alike(preset):
    segmenter, found = Segmenter(preset, **SMALL), []
    for frame in clip():
        segmenter = pickle.loads(pickle.dumps(segmenter))
        found.append(content(pickle.loads(pickle.dumps(segmenter.update(frame)))))
    assert found == expected(preset)


@every_preset
def test_reset_starts_again(preset):
    segmenter = Segmenter(preset, **SMALL)
    for index, frame in enumerate(clip(1)):
        segmenter.update(frame[:100], 50 + index / 7)
    segmenter.reset()
    assert contents(segmenter, clip()) == expected(preset)


@every_preset
@pytest.mark.parametrize("options", [SMALL, {"superpixels": 300}], ids=["shrunk", "at its own size"])
def test_kept_results_survive_later_frames_and_a_reused_buffer(preset, options):
    segmenter, buffer, kept = Segmenter(preset, **options), np.empty_like(clip()[0]), []
    for frame in clip():
        buffer[:] = frame
        kept.append(segmenter.update(buffer))
        buffer[:] = 0
    assert [content(result) for result in kept] == contents(Segmenter(preset, **options), clip())


@every_preset
def test_writing_into_a_result_reaches_no_other(preset):
    frames = [*clip()[:9], clip()[8], *clip()[9:]]  # The repeated frame repeats a result.
    segmenter, found = Segmenter(preset, **SMALL), []
    for frame in frames:
        result = segmenter.update(frame)
        found.append(content(result))
        for array in arrays(result).values():
            if array.flags.writeable:
                array[...] = 0
    assert found == contents(Segmenter(preset, **SMALL), frames)


@every_preset
def test_errors_name_the_fault_and_leave_no_trace(preset):
    good = clip()[0]
    faults = [
        ((None,), "NoneType"),
        ((good.tolist(),), "list"),
        ((good / 255,), "float64"),
        ((good.astype(np.int16),), "int16"),
        ((good > 9,), "bool"),
        ((good[..., :2],), r"\(144, 176, 2\)"),
        ((np.dstack([good, good[..., 0]]),), r"\(144, 176, 4\)"),
        ((good.transpose(2, 0, 1),), r"\(3, 144, 176\)"),
        ((good[None],), r"\(1, 144, 176, 3\)"),
        ((good[:0],), r"\(0, 176, 3\)"),
        ((good.ravel(),), r"\(76032,\)"),
        ((np.broadcast_to(np.uint8(0), (50_000, 50_000)),), "too large"),
        ((good, np.nan), "timestamp"),
        ((good, "now"), "timestamp"),
    ]
    segmenter, found = Segmenter(preset, **SMALL), []
    for frame, (arguments, message) in zip(clip(), faults, strict=True):
        with pytest.raises(FrameError, match=message):
            segmenter.update(*arguments)
        for name, value in [("sensitivity", 2), ("speed", 1), ("history", 5), ("ignore_mask", "none.png")]:
            with pytest.raises(ConfigError, match=name):
                segmenter.configure(min_size=0.9, **{name: value})
        found.append(content(segmenter.update(frame)))
    assert found == expected(preset)


@pytest.mark.parametrize("wrong", [{"preset": "quick"}, {"sensitivty": 0.5}, {"superpixels": 0}])
def test_a_wrong_setting_is_named(wrong):
    with pytest.raises(ConfigError, match=next(iter(wrong))):
        Segmenter(**wrong)


def test_time_without_timestamps_is_the_index_over_fps():
    counted, stamped = Segmenter(fps=12.5, **SMALL), Segmenter(fps=12.5, **SMALL)
    found = contents(counted, clip())
    assert found == [content(stamped.update(frame, index / 12.5)) for index, frame in enumerate(clip())]


@pytest.mark.parametrize(
    "time",
    [lambda i: 0.0, lambda i: -i, lambda i: min(i, 8) / 16, lambda i: i % 10 / 16, lambda i: 2**31 + i / 16],
)
def test_a_timestamp_that_does_not_advance_is_one_usual_step(time):
    odd, regular = Segmenter(fps=16, **SMALL), Segmenter(fps=16, **SMALL)
    for index, (frame, _) in enumerate(crossing()):
        result, reference = odd.update(frame, time(index)), regular.update(frame)
        assert (result.timestamp, result.objects) == (time(index), reference.objects)
    assert result.objects


@pytest.mark.parametrize(
    "arrange",
    [np.asfortranarray, lambda f: f[:, ::-1, ::-1].copy()[:, ::-1, ::-1], lambda f: f.repeat(2, 1)[:, ::2]],
    ids=["columns first", "negative strides", "every second column"],
)
@pytest.mark.parametrize("copy", [True, False])
def test_memory_layout_does_not_matter(arrange, copy):
    segmenter = Segmenter(**SMALL)
    assert [content(segmenter.update(arrange(frame), copy=copy)) for frame in clip()] == expected("default")


@every_preset
def test_grey_is_the_same_as_three_equal_channels(preset):
    greys = [frame[..., 1] for frame in clip()[:8]]
    colour = contents(Segmenter(preset, **SMALL), [np.dstack([grey] * 3) for grey in greys])
    assert contents(Segmenter(preset, **SMALL), greys) == colour
    assert contents(Segmenter(preset, **SMALL), [grey[..., None] for grey in greys]) == colour


@every_preset
def test_one_frame_cannot_tell_what_moves(preset):
    result = Segmenter(preset, **SMALL).update(clip()[0])
    assert_empty(result)
    assert (result.status, result.camera) == (Status.WARMING_UP, None)


@every_preset
@pytest.mark.parametrize("levels", [[0] * 4, [255] * 4, [0, 255, 128, 3]], ids=["black", "white", "flashing"])
def test_flat_frames_give_empty_results(preset, levels):
    segmenter = Segmenter(preset, **SMALL)
    for level in levels:
        result = segmenter.update(np.full((72, 96, 3), level, np.uint8))
        assert_well_formed(result, (72, 96))
        assert_empty(result)
        assert not result.status.known
        assert not len(result.clusters.points)


@every_preset
@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (1, 500), (500, 1), (7, 7)], ids=str)
def test_tiny_frames_give_empty_results(preset, shape):
    segmenter, rng = Segmenter(preset, superpixels=300), np.random.default_rng(0)
    for _ in range(8):
        result = segmenter.update(rng.integers(256, size=(*shape, 3), dtype=np.uint8))
        assert_well_formed(result, shape)
        assert_empty(result)


@every_preset
def test_a_change_of_size_starts_afresh_with_new_ids(preset):
    segmenter, seen = Segmenter(preset, **SMALL), []
    for size in [(176, 144), (352, 288), (144, 176)]:
        results = [segmenter.update(cv2.resize(frame, size)) for frame, _ in crossing(9)]
        assert_empty(results[0])
        assert_well_formed(results[-1], size[::-1])
        seen.append([item.id for item in results[-1].objects])
    assert results[-1].index == 26
    assert max(seen[0]) < min(seen[1]) <= max(seen[1]) < min(seen[2])


@every_preset
def test_4k_gives_the_same_object_in_its_own_pixels(preset):
    segmenter, size = Segmenter(preset), (3840, 2160)
    for frame, mask in crossing(8):  # noqa: B007
        result = segmenter.update(cv2.resize(frame, size))
    assert_well_formed(result, size[::-1])
    square = max(result.objects, key=lambda item: item.area)
    assert jaccard(result.labels == square.id, cv2.resize(np.uint8(mask), size) > 0) > 0.6
    assert np.divide(square.velocity, size) * (176, 144) == pytest.approx((90, 30), abs=18)


@every_preset
def test_the_state_does_not_grow(preset):
    segmenter, sizes = Segmenter(preset, working_size=64, superpixels=150), []
    for lap in range(12):
        for frame in (
            [*clip(lap % 2), *clip(lap % 2)[-2::-1]] if lap < 2 else [*clip(1)[1:], *clip(1)[-2::-1]]
        ):
            segmenter.update(frame)
        sizes.append(len(pickle.dumps(segmenter)))
    assert max(sizes[-4:]) < 1.05 * max(sizes[:4])


@pytest.mark.parametrize("off", ["masks", "clusters"])
def test_either_half_works_without_the_other(off):
    segmenter = Segmenter(**SMALL, **{off: False})
    *_, result = (segmenter.update(frame) for frame, _ in crossing())
    assert_well_formed(result, (144, 176))
    assert (bool(result.objects), bool(result.clusters.summaries)) == (off != "masks", off != "clusters")
    assert (result.status is Status.MASKS_OFF) == (off == "masks")


@every_preset
def test_configure_applies_at_once_and_keeps_the_objects(preset):
    segmenter, frames = Segmenter(preset, **SMALL), [frame for frame, _ in crossing()]
    *_, before = (segmenter.update(frame) for frame in frames[:10])
    segmenter.configure(sensitivity=0.6)
    assert (
        [item.id for item in segmenter.update(frames[10]).objects]
        == [item.id for item in before.objects]
        != []
    )
    segmenter.configure(ignore=[[(0, 0), (1, 0), (1, 0.9), (0, 0.9)]])
    assert_empty(segmenter.update(frames[11]))


def test_segment_is_lazy_and_gives_the_segmenters_results():
    frames = iter(clip())
    with streamseg.segment(frames, preset="fast", **SMALL) as results:
        assert [content(next(results)) for _ in range(5)] == expected("fast")[:5]
    assert len(list(frames)) == 9


def disturbed(frame, kind, rng):
    """What a failing camera might send in place of a frame."""
    height, width = frame.shape[:2]
    match kind:
        case "noise":
            return rng.integers(256, size=frame.shape, dtype=np.uint8)
        case "flat":
            return np.full_like(frame, rng.choice([0, 128, 255]))
        case "stripes":
            return np.broadcast_to(np.uint8(np.arange(width) // 3 % 2 * 255), (height, width))
        case "dot":
            return cv2.circle(
                np.zeros_like(frame), (width // 2 + int(rng.integers(3)), height // 2), 2, (255,) * 3, -1
            )
        case "jump":
            return np.roll(frame, rng.integers(20, size=2), (0, 1))
        case "glare":
            return cv2.convertScaleAbs(frame, alpha=rng.choice([0.02, 0.5, 8]))
    return frame


def fuzzed_settings():
    """Any few settings, each at an end of its range, except those that only cost time."""
    choices = {}
    for name, field in streamseg.Config.model_fields.items():
        limits = {
            key: getattr(m, key)
            for m in field.metadata
            for key in ("ge", "gt", "le", "lt")
            if hasattr(m, key)
        }
        if field.annotation is bool:
            choices[name] = [False, True]
        elif limits and name != "working_size":
            low = limits["ge"] if "ge" in limits else limits["gt"] + 1e-3
            choices[name] = [low, limits["le"] if "le" in limits else limits["lt"] - 1e-4]
    pairs = [(name, value) for name, values in choices.items() for value in values]
    return st.lists(st.sampled_from(pairs), max_size=6).map(dict)


@settings(derandomize=True, deadline=None, max_examples=80, database=None)
@given(
    st.sampled_from(PRESETS),
    fuzzed_settings(),
    st.sampled_from([(88, 72), (61, 97), (200, 9), (3, 40), (33, 33)]),
    st.lists(
        st.tuples(
            st.sampled_from([*[None] * 12, "noise", "flat", "stripes", "dot", "jump", "glare"]),
            st.sampled_from([*[0.05] * 6, 0, -3, 1e-9, 1e9]),
        ),
        min_size=8,
        max_size=12,
    ),
)
def test_no_stream_raises_warns_or_gives_nan(preset, options, size, events):
    segmenter = Segmenter(preset, **{"working_size": 64, "superpixels": 150} | options)
    rng, time = np.random.default_rng(0), 0.0
    for (frame, _), (kind, step) in zip(crossing(len(events)), events, strict=True):
        time += step
        assert_well_formed(segmenter.update(disturbed(cv2.resize(frame, size), kind, rng), time), size[::-1])


_COUNT_SIGNATURES = """
import sys, numba.extending, streamseg
from test_segmenter import clip, content, crossing

def signatures():
    modules = [module for name, module in sys.modules.items() if name.startswith("streamseg.")]
    kernels = {k for module in modules for k in vars(module).values() if numba.extending.is_jitted(k)}
    return {f"{kernel.__module__}.{kernel.__name__}": len(kernel.signatures) for kernel in kernels}

config = streamseg.load_config(preset=sys.argv[1])
streamseg.warm_up(config)
warm = signatures()
assert sum(warm.values()) > 20
segmenter = streamseg.Segmenter(config=config, ignore=[[(0, 0), (0.1, 0), (0, 0.1)]])
square = [frame for frame, _ in crossing(9)]
stopped, tiny = [square[-1]] * 9, [frame[:1, :1] for frame in square[:2]]
for frame in [*clip(), *square, *stopped, square[0] * 0, *tiny, *(frame[:, :99, 0] for frame in square[:5])]:
    content(segmenter.update(frame, copy=False))
late = [name for name, count in signatures().items() if count != warm.get(name) or count > 1]
assert not late, late
"""


def python(code, *arguments, **options):
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


@every_preset
def test_each_kernel_has_one_signature_and_none_compiles_after_warm_up(preset):
    python(_COUNT_SIGNATURES, preset, cwd=Path(__file__).parent)


_WITHOUT_A_CACHE = """
import numpy as np, streamseg.segmenter
from streamseg.superpixels.graph import look_up
print(streamseg.__file__, look_up(np.float32([3, 4]), np.int32([1, 0])))
"""


def test_an_install_with_no_writable_cache_folder_works_and_says_so_once(tmp_path):
    package = tmp_path / "streamseg"
    shutil.copytree(Path(streamseg.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions do not stop root, but a file in the place of each cache folder does.
    for source in package.rglob("__init__.py"):
        source.with_name("__pycache__").touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(package / "__pycache__" / "a"))
    done = python(_WITHOUT_A_CACHE, cwd=tmp_path, env=os.environ | nowhere)
    assert done.stdout == f"{package / '__init__.py'} [4. 3.]\n"
    assert done.stderr.count("NUMBA_CACHE_DIR") == 1
