"""Outputs whose reader is slow, leaves or never comes, and a disk that fills up."""

import errno
import json
import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import pytest

import streamseg
from made_results import boxes_result
from media import QUICK, eventually, numbered, records, run, write_video
from scene_files import write_scene
from streamseg import Event
from streamseg.sinks import JsonLinesSink
from streamseg.sinks.background import Background

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's pipes, signals and limits")


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_pipe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkfifo("pipe")


def test_a_slow_reader_gets_the_newest_line_with_true_counts_and_age():
    result, writer = boxes_result({}), Background(JsonLinesSink("pipe"), live=True, drop=True)

    def put(index, **fields):
        writer.put(replace(result, index=index, age=0.0, arrival=time.monotonic(), **fields))

    put(0)
    with Path("pipe").open("rb") as pipe:
        eventually(lambda: writer.missed == 0)
        put(1, dropped=2, after_gap=True, events=(Event("start", 1.0),))
        for index in range(2, 30):
            put(index)
        time.sleep(0.2)  # The reader is slow.
        first, second = (json.loads(pipe.readline()) for _ in range(2))
        writer.end()
        assert pipe.read() == b""
    assert (first["index"], second["index"], second["dropped"], second["after_gap"]) == (0, 29, 30, True)
    assert second["events"] == [{"type": "start", "timestamp": 1.0}]
    assert second["age"] >= 0.2


def test_the_other_outputs_are_finished_when_a_reader_leaves():
    threading.Thread(target=lambda: Path("pipe").open("rb").close()).start()
    (summary,) = streamseg.run(
        map(numbered, range(40)), video="pipe", lossless=True, jsonl="a.jsonl", **QUICK
    )
    assert (summary.error, len(records(Path("a.jsonl").read_bytes()))) == (None, 40)


def test_windows_way_of_telling_that_the_reader_has_left(monkeypatch):
    def refuse(*_):
        raise OSError(errno.EINVAL, "Invalid argument")

    reader, sink = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), JsonLinesSink("pipe")
    result = boxes_result({})
    with monkeypatch.context() as patch, pytest.raises(BrokenPipeError):  # noqa: PT012
        patch.setattr(os, "write", refuse)
        sink.write(result)
    sink.close()
    os.close(reader)


@pytest.mark.slow
def test_ctrl_c_ends_a_run_whose_pipe_has_no_reader():
    program = f"import streamseg; streamseg.run('a.mp4', jsonl='pipe', tracks='a.csv', **{QUICK})"
    write_video("a.mp4")
    with subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.PIPE) as process:
        try:
            eventually(Path("a.csv").exists, 90)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=20)[1]
        finally:
            process.kill()


@pytest.mark.slow
@pytest.mark.parametrize("output", [("--jsonl", "out"), ("--clips", "out")])
def test_a_full_disk_is_an_error_and_leaves_no_half_line(output):
    import resource

    run(write_scene("a.mp4"), "--set", "working_size=170")  # Compiled kernels must not meet the limit.
    done = run(
        "a.mp4",
        *output,
        "--set",
        "working_size=170",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
    )
    assert (done.returncode, done.stderr.count(b"cannot write")) == (1, 1), done.stderr
    if output[0] == "--jsonl":
        assert records(Path("out").read_bytes())
        assert Path("out").read_bytes().endswith(b"}\n")
