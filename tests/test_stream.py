"""`segment()` as a Python caller meets it."""

import asyncio
import multiprocessing
import subprocess
import sys
import threading
import time

import cv2
import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import streamseg
from media import QUICK, eventually, number_of, numbered, segment, source_threads, write_video
from streamseg._support.handoff import Handoff
from streamseg._support.install import warn_of_double_opencv


def test_a_file_gives_what_a_segmenter_gives_on_its_frames(tmp_path):
    segmenter = streamseg.Segmenter(**QUICK)
    for result in segment(write_video(tmp_path / "a.mp4", 15)):
        direct = segmenter.update(result.frame, result.timestamp)
        assert np.array_equal(direct.labels, result.labels)
        assert np.array_equal(direct.clusters.labels, result.clusters.labels)
    assert result.index == 14


def test_a_file_is_prepared_ahead_of_a_slow_reader_without_keeping_the_stream_alive(tmp_path, monkeypatch):
    prepare, threads = streamseg.Segmenter.prepare, set()

    def noting(segmenter, frame):
        threads.add(threading.current_thread())
        return prepare(segmenter, frame)

    monkeypatch.setattr(streamseg.Segmenter, "prepare", noting)
    stream = segment(write_video(tmp_path / "a.mp4", 300))
    while not threads:
        next(stream)
        time.sleep(0.02)
    (thread,) = threads
    assert thread in source_threads()
    del stream
    assert not thread.is_alive()


def test_an_iterable_is_read_lazily_and_may_reuse_its_buffer():
    made, buffer = [], numbered(0)

    def frames():
        for number in range(4):
            made.append(number)
            buffer[:] = numbered(number)
            yield buffer

    stream = segment(frames(), fps=10)
    assert made == []
    first = next(stream)
    assert made == [0]
    assert [(number_of(r.frame), r.timestamp) for r in (first, *stream)] == [
        (n, pytest.approx(n / 10)) for n in range(4)
    ]
    assert (stream.read(0.1), stream.finished) == (None, True)


def test_pairs_carry_timestamps_and_grey_is_accepted():
    assert [r.timestamp for r in segment([(numbered(0)[..., 0], 4.0), (numbered(1)[..., 0], 4.5)])] == [
        4,
        4.5,
    ]


@pytest.mark.parametrize("drop", [False, True])
def test_read_notices_a_silent_iterable_and_passes_its_error_on(drop):
    go = threading.Event()

    def frames():
        go.wait()
        yield numbered(7)
        raise KeyError("driver")

    with segment(frames(), drop=drop) as stream:
        assert (stream.read(0.05), stream.read(0), stream.finished) == (None, None, False)
        go.set()
        assert number_of(stream.read(10).frame) == 7
        with pytest.raises(KeyError, match="driver"):
            next(stream)


@pytest.mark.parametrize(
    ("limit", "count"), [({"max_frames": 4}, 4), ({"duration": 0.2}, 6), ({"duration": 9}, 12)]
)
def test_limits(tmp_path, limit, count):
    assert len(list(segment(write_video(tmp_path / "a.mp4", 12), **limit))) == count
    assert len(list(segment([numbered(0)] * 12, **limit))) == count


def test_an_interrupted_iterable_does_not_hang_the_next_read():
    def frames():
        yield numbered(0)
        raise KeyboardInterrupt

    stream = segment(frames())
    with pytest.raises(KeyboardInterrupt):
        list(stream)
    assert stream.read(5) is None
    assert stream.finished


def test_closing_and_dropping_both_release_the_source(tmp_path):
    path, others = write_video(tmp_path / "a.mp4", 60), source_threads()
    with segment(path) as stream:
        next(stream)
        assert source_threads() - others
    assert (list(stream), stream.state, source_threads() - others) == ([], "ended", set())
    for _ in segment(path):
        break
    assert source_threads() <= others


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"drop": "newset"}, "drop"),
        ({"timeout": 0}, "timeout"),
        ({"size": "640by480"}, "WIDTHxHEIGHT"),
        ({"transport": "tpc"}, "transport"),
        ({"fps": -1}, "fps"),
        ({"retrys": 3}, "retrys"),
    ],
)
def test_a_mistyped_option_is_named(wrong, message):
    with pytest.raises(streamseg.ConfigError, match=message):
        segment([], **wrong)


def test_a_policy_given_as_text_is_understood():
    assert [segment([], drop=text).drops for text in ("false", "true")] == [False, True]


@pytest.mark.parametrize("source", [numbered(0), numbered(0)[..., 0], None, 1.5, b"a.mp4", ""])
def test_what_is_not_a_source(source):
    with pytest.raises(streamseg.SourceError):
        segment(source)


def test_a_config_file_states_the_rate(tmp_path):
    (tmp_path / "a.toml").write_text("fps = 5")
    assert [
        r.timestamp for r in segment(write_video(tmp_path / "a.h264", 2), config=tmp_path / "a.toml")
    ] == [0, 0.2]


def test_configure_from_another_thread():
    with segment(numbered(number) for number in range(10**9)) as stream:
        threading.Timer(0.05, stream.configure, kwargs={"ignore": [[(0, 0), (1, 0), (1, 1), (0, 1)]]}).start()
        eventually(lambda: next(stream) and stream.segmenter.config.ignore)
        assert not next(stream).mask.any()
        with pytest.raises(streamseg.ConfigError):
            stream.configure(ignore="all")


def test_compiling_is_announced_and_loading_is_not(monkeypatch, caplog):
    streamseg.warm_up(streamseg.load_config(**QUICK))
    with caplog.at_level("INFO", "streamseg"):
        segment([], working_size=66)
        assert "Compiling" not in caplog.text
        monkeypatch.setattr("streamseg.warmup._rehearse", lambda *_, **__: numba.njit(lambda: 1)())
        segment([], working_size=65)
    assert caplog.text.count("Compiling") == 1


def test_async_iteration_gives_every_frame_and_passes_an_error_on():
    def frames():
        yield from map(numbered, range(3))
        raise KeyError("driver")

    async def collect(source):
        async with segment(source) as stream:
            return [number_of(result.frame) async for result in stream]

    assert asyncio.run(collect([numbered(4), numbered(5)])) == [4, 5]
    with pytest.raises(KeyError, match="driver"):
        asyncio.run(collect(frames()))


def test_the_event_loop_runs_while_a_source_is_silent():
    go = threading.Event()

    def frames():
        yield numbered(int(go.wait(20)))

    async def main():
        asyncio.get_running_loop().call_later(0.01, go.set)
        return [number_of(result.frame) async for result in segment(frames())]

    assert asyncio.run(main()) == [1]


@pytest.mark.parametrize("pause", [0, 100], ids=["while reading", "in the body"])
def test_cancelling_releases_the_source(pause):
    others = source_threads()
    stream = segment("testsrc2=s=160x96:r=0.01", input_format="lavfi")

    async def main():
        begun = asyncio.Event()

        async def watch():
            async for _ in stream:
                begun.set()
                if pause:
                    await asyncio.sleep(pause)

        task = asyncio.create_task(watch())
        await begun.wait()
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(main())
    eventually(lambda: source_threads() <= others)
    assert stream.finished


@pytest.mark.slow
@pytest.mark.parametrize("module", ["sources", "sinks"])
def test_cv2_is_loaded_before_av(module):
    watch = "sys.addaudithook(lambda event, a: event == 'import' and a[0] in ('av', 'cv2') and print(a[0]))"
    code = f"import sys; {watch}; import streamseg.{module}"
    assert subprocess.check_output([sys.executable, "-c", code]).split()[0] == b"cv2"


@pytest.mark.parametrize("headless", [True, False])
def test_a_double_install_of_opencv_is_pointed_out_if_it_cost_the_windows(
    tmp_path, monkeypatch, caplog, headless
):
    (tmp_path / "opencv_python-5.0.dist-info").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(cv2.version, "headless", headless)
    warn_of_double_opencv.cache_clear()
    segment([])
    assert ("pip uninstall" in caplog.text) == headless


def test_only_the_paper_preset_needs_pymaxflow(monkeypatch):
    monkeypatch.setitem(sys.modules, "maxflow", None)
    assert len(list(segment(map(numbered, range(6))))) == 6
    with pytest.raises(streamseg.ConfigError, match="pip install PyMaxflow"):
        list(segment(map(numbered, range(6)), preset="paper"))


def areas(path):
    return [int(result.mask.sum()) for result in segment(path)]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_forked_child_can_segment_too(tmp_path):
    here = areas(write_video(tmp_path / "a.mp4", 10))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(areas, [tmp_path / "a.mp4"]).get(60) == here


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 4), st.integers(0, 50), st.booleans())
def test_handoff_keeps_order_and_accounts_for_every_item(size, count, drop):
    queue = Handoff(size, drop=drop)
    threading.Thread(target=lambda: ([queue.put(item) for item in range(count)], queue.end())).start()
    taken = list(iter(queue.get, None))
    assert taken == sorted(set(taken))
    assert len(taken) + queue.dropped == count
    assert drop or queue.dropped == 0
    assert not count or taken[-1] == count - 1
