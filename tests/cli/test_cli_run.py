"""`streamseg run` as a real process, between real pipes."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import cv2
import pytest

from media import (
    STREAMSEG,
    allowance,
    ffmpeg,
    number_of,
    numbered,
    numbers_in,
    read_all,
    records,
    run,
    run_command,
    write_video,
)
from scene_files import write_scene
from streamseg.cli.options import build_config
from streamseg.scene import Camera, Scene, Thing

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals, terminals and devices"),
]

CAMERA = ["testsrc2=s=160x96:r=30", "--input-format", "lavfi"]
TIMES = [0, 0.04, 0.3, 0.35, 0.9, 1.0]


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video("clip.mp4", times=TIMES)


@contextlib.contextmanager
def started(command, **pipes):
    with subprocess.Popen(
        command, **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | pipes
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def test_three_outputs_one_entry_a_frame_and_silence_off_a_terminal():
    done = run("clip.mp4", "--jsonl", "-", "--video", "50% é:1.mp4", "--masks", "masks")
    assert done.returncode == 0
    assert [line for line in done.stderr.splitlines() if b"Compiling" not in line] == []
    assert [(line["index"], line["timestamp"]) for line in records(done.stdout)] == list(enumerate(TIMES))
    assert len(numbers_in("50% é:1.mp4")) == len(list(Path("masks").iterdir())) == len(TIMES)


def test_with_no_output_there_is_a_summary():
    done = run("clip.mp4", "--max-frames", 4)
    assert (done.stdout, b"clip.mp4: 4 frames" in done.stderr) == (b"", True)


def test_an_option_without_its_output_is_pointed_out():
    done = run("clip.mp4", "--jsonl", "a.jsonl", "--rle", "--view", "mask")
    said = [line for line in done.stderr.splitlines() if b"no effect" in line]
    assert (done.returncode, said) == (0, [b"streamseg: --view has no effect without --video"])


def test_the_version_is_the_packages():
    assert (
        subprocess.check_output([*STREAMSEG, "--version"], text=True) == f"streamseg {version('streamseg')}\n"
    )


@pytest.mark.parametrize(
    ("address", "cause"), [("local", "does not start one"), ("auto", "started with: Ray: 2.0 This process")]
)
def test_no_ray_cluster_is_started_and_a_mismatch_is_one_line(address, cause):
    mismatch = "Version mismatch: The cluster was started with:\n    Ray: 2.0\nThis process"
    Path("ray.py").write_text(f"def init(*_, **__):\n    raise RuntimeError({mismatch!r})")
    path = os.pathsep.join([str(Path.cwd()), *sys.path])
    done = run("clip.mp4", "--ray", address, env=os.environ | {"PYTHONPATH": path})
    (line,) = done.stderr.decode().splitlines()
    assert (done.returncode, cause in line) == (1, True)


def test_events_clips_and_tracks_of_a_ball_that_crosses():
    ball = Thing("ball", 0.3, (0.15, 0.7), (0.35, 0))
    write_scene("ball.mp4", Scene((426, 240), duration=2, camera=Camera(), things=[ball]))
    shapes = ["--zone", "middle=0.4,0,0.6,1", "--line", "gate=0.5,0,0.5,1", "--set", "working_size=170"]
    assert run("ball.mp4", *shapes).stderr.endswith(
        b"; 1 episode, 1 visit (middle: 1), 1 crossing (gate: 0 left, 1 right)\n"
    )
    events = records(run("ball.mp4", *shapes, "--events", "-", "--clips", "c", "--tracks", "a.txt").stdout)
    assert [event["type"] for event in events] == ["start", "enter", "cross", "leave", "end"]
    assert [event["timestamp"] for event in events[1:4]] == pytest.approx([0.71, 1, 1.29], abs=0.15)
    assert len(read_all(events[-1]["clip"])[0]) == 60
    assert len(Path("a.txt").read_text().splitlines()) > 40


def test_ctrl_c_closes_the_open_episode():
    camera = [write_scene("scene.mp4", Scene((426, 240), duration=4)), "--drop", "--set", "working_size=170"]
    with started(run_command(*camera, "--events", "-", "--clips", "clips")) as process:
        assert records(process.stdout.readline())[0]["type"] == "start"
        process.send_signal(signal.SIGINT)
        end = records(process.stdout.read())[-1]
    assert (end["type"], "time" in end, Path(end["snapshot"]).exists()) == ("end", True, True)
    assert read_all(end["clip"])[0]


def test_settings_from_file_and_options():
    Path("a.toml").write_text('preset = "fast"\nfps = 5\nworking_size = 100')
    config = build_config(
        None, Path("a.toml"), ["working_size = 90", "masks=False", "ignore=[[[0,0],[1,0],[1,1]]]"]
    )
    assert (config.preset, config.fps, config.working_size, config.masks) == ("fast", 5, 90, False)
    assert len(config.ignore[0]) == 3


def test_nut_in_and_video_out_keep_timestamps():
    nut = ffmpeg(
        "-i",
        "clip.mp4",
        "-fps_mode",
        "passthrough",
        "-enc_time_base",
        "1:1000",
        "-c:v",
        "rawvideo",
        "-f",
        "nut",
        "-",
    )
    video = run("-", "--video", "-", stdin=nut).stdout
    ffmpeg("-i", "-", "-c", "copy", "back.mkv", stdin=video)
    assert [frame.timestamp for frame in read_all("back.mkv")[0]] == pytest.approx(TIMES, abs=1e-3)


@pytest.mark.parametrize(
    ("sent", "stated"),
    [
        (["-f", "yuv4mpegpipe"], []),
        (["-c:v", "libx264", "-tune", "zerolatency", "-f", "mpegts"], []),
        (["-pix_fmt", "bgr24", "-f", "rawvideo"], ["--size", "160x96"]),
        (["-pix_fmt", "gray", "-f", "rawvideo"], ["--size", "160x96", "--pixel-format", "gray"]),
    ],
)
def test_other_pipes(sent, stated):
    data = ffmpeg("-i", write_video("even.mp4", 10), *sent, "-")
    run("-", *stated, "--video", "out.nut", "--lossless", "--view", "frame", stdin=data)
    frames, _ = read_all("out.nut")
    assert [(number_of(f.image), round(f.timestamp * 30, 3)) for f in frames] == [(n, n) for n in range(10)]


def test_a_pipes_frame_is_answered_before_the_next_and_a_signal_ends_the_silence():
    with started(run_command("-", "--size", "160x96", "--jsonl", "-"), stdin=subprocess.PIPE) as process:
        for number in range(3):
            process.stdin.write(numbered(number).tobytes())
            process.stdin.flush()
            assert records(process.stdout.readline())[0]["index"] == number
        limit = allowance(2)
        process.terminate()
        assert process.wait(limit) == 128 + signal.SIGTERM


def test_the_lossless_mask_feeds_alphamerge():
    write_video("even.mp4", 20)
    done = run("even.mp4", "--video", "-", "--view", "mask", "--lossless")
    masks = ffmpeg("-i", "-", "-f", "rawvideo", "-", stdin=done.stdout)
    merge = ["-lavfi", "alphamerge", "-pix_fmt", "rgba", "-f", "rawvideo", "-"]
    merged = ffmpeg("-i", "even.mp4", "-i", "-", *merge, stdin=done.stdout)
    assert (len(masks), max(masks)) == (20 * 160 * 96, 255)
    assert merged[3::4] == masks


@pytest.mark.parametrize("output", ["--jsonl", "--video"])
def test_a_closed_pipe_ends_the_run_quietly(output):
    with started(run_command(*CAMERA, output, "-")) as process:
        process.stdout.read(100)
        process.stdout.close()
        assert process.wait(20) == 0
        assert [line for line in process.stderr if b"160x96" not in line and b"Compiling" not in line] == []


def test_a_signal_ends_a_run_whose_reader_is_stuck():
    command = run_command(*CAMERA, "--no-drop", "--video", "-", "--lossless", "--jsonl", "a.jsonl")
    with started(command) as process:
        process.stdout.read(100)
        time.sleep(0.5)
        limit = allowance(2)
        process.send_signal(signal.SIGINT)
        assert process.wait(limit) == 128 + signal.SIGINT
    assert records(Path("a.jsonl").read_bytes())


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_killed_recording_plays(name):
    with started(run_command(*CAMERA, "--no-drop", "--jsonl", "-", "--video", name)) as process:
        for _ in range(60):
            process.stdout.readline()
    assert len(ffmpeg("-i", name, "-pix_fmt", "gray", "-f", "rawvideo", "-")) >= 40 * 160 * 96


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (
            ["missing.mp4", "--jsonl", "old.jsonl", "--video", "new.mp4", "--masks", "new", "--overwrite"],
            "No such file",
        ),
        (["old.jsonl", "--video", "new.mp4"], "not a video"),
        (["-"], "not a video"),
        (["clip.mp4", "--video", "new.mp4", "--jsonl", "old.jsonl"], "--overwrite"),
        (["clip.mp4", "--video", "link.mp4", "--overwrite"], "is the input"),
        (["images", "--masks", "images/.", "--overwrite"], "is the input"),
        (["clip.mp4", "--video", "new.mp4", "--jsonl", "./new.mp4"], "two outputs"),
        (["clip.mp4", "--video", "-", "--jsonl", "-"], "stdout"),
        (["clip.mp4", "--jsonl", "new.jsonl", "--video", "nowhere/a.mp4"], "No such file"),
        (["clip.mp4", "--masks", "old.jsonl"], "Not a directory"),
        (["clip.mp4", "--masks", ""], "empty"),
        (["clip.mp4", "--video", "new.webm"], ".mp4"),
        (["clip.mp4", "--video", "rtsp://"], "rtsp://USER:PASSWORD@HOST"),
        (["clip.mp4", "--video", "new.mp4", "--view", "flwo"], "flwo"),
        (["clip.mp4", "--zone", "door=0,0,1"], "door"),
        (["clip.mp4", "--line", "gate=0,0,640,480"], "line 'gate'"),
        (["clip.mp4", "--clips", "new", "--clip-before", "soon"], "--clip-before"),
        (["clip.mp4", "--set", "fsp=3"], "fsp"),
        (["clip.mp4", "--jsonl", "/dev/full"], "No space left"),
        (["clip.mp4", "--video", "/dev/full"], "No space left"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_one_line_and_changes_no_file(arguments, cause):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    Path("old.jsonl").write_text("precious")
    Path("link.mp4").symlink_to("clip.mp4")
    Path("images").mkdir()
    cv2.imwrite("images/00000.png", numbered(0))
    before, done = files(), run(*arguments)
    (line,) = [line for line in done.stderr.decode().splitlines() if "Compiling" not in line]
    assert (done.returncode, done.stdout, files()) == (1, b"", before)
    assert cause in line


def test_an_mp4_can_be_redirected_but_not_piped():
    with write_video(Path("long.mov"), 30, codec="qtrle", pixels="rgb24").open("rb") as clip:
        done = subprocess.run(run_command("-", "--max-frames", 2), stdin=clip, capture_output=True)
    assert b"stdin: 2 frames" in done.stderr
    assert b"cannot be piped" in run("-", stdin=Path("long.mov").read_bytes()).stderr


def test_a_terminal_is_not_waited_on_for_video():
    screen, terminal = os.openpty()
    done = subprocess.run(run_command("-"), stdin=terminal, capture_output=True, timeout=120)
    os.close(screen)
    os.close(terminal)
    assert (done.returncode, b"stdin is a terminal" in done.stderr) == (1, True)


def test_a_redirected_input_is_protected_too():
    with Path("clip.mp4").open("rb") as clip:
        done = subprocess.run(
            run_command("-", "--video", "clip.mp4", "--overwrite"), stdin=clip, capture_output=True
        )
    assert b"is the input" in done.stderr


def test_images_that_the_shell_listed_are_one_sequence():
    for number in (1, 10, 2):
        cv2.imwrite(f"{number}.png", numbered(number))
    run("1.png", "10.png", "2.png", "--video", "a.nut", "--lossless", "--view", "frame")
    assert numbers_in("a.nut") == [1, 2, 10]


def test_one_failing_source_does_not_stop_the_others():
    write_video("b.mp4", 3)
    done = run("clip.mp4", "missing.mp4", "b.mp4", "--jsonl", "{name}.jsonl")
    assert (done.returncode, b"missing.mp4" in done.stderr) == (1, True)
    assert [len(records(Path(name).read_bytes())) for name in ("clip.jsonl", "b.jsonl")] == [6, 3]


@pytest.mark.parametrize(("source", "shown"), [(["long.mp4", "--drop"], b"dropped"), (["long.mp4"], b"/300")])
def test_progress_on_a_terminal(source, shown):
    write_video("long.mp4", 300)
    screen, terminal = os.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    with started(run_command(*source, "--jsonl", "-"), stderr=terminal, env=environment) as process:
        os.close(terminal)
        seen = b""
        while shown not in seen:
            seen += os.read(screen, 65536)
        assert b"frames/s" in seen
        assert records(process.stdout.readline())[0]["index"] == 0
    os.close(screen)


def test_the_preview_is_served_until_a_signal():
    with started(run_command(*CAMERA, "--preview", "--port", 0)) as process:
        url = process.stderr.readline().split()[-1].decode()
        opener = build_opener(ProxyHandler({}))
        assert b"<html" in opener.open(url).read()
        assert b"160x96" in next(line for line in process.stderr if b"Compiling" not in line)
        limit = allowance(2)
        process.terminate()
        assert process.wait(limit) == 128 + signal.SIGTERM


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *STREAMSEG[1:], "run", "--help"], capture_output=True
    )
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert b"typer" in imported
    assert not imported & {b"numpy", b"cv2", b"av", b"numba"}
    # Before 0.17, Typer imports Rich itself.
    assert b"rich" not in imported or tuple(map(int, version("typer").split(".")[:2])) < (0, 17)
