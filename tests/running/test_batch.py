"""Several sources in one call, here and on Ray."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import pytest

import streamseg
from media import QUICK, QUICK_ARGS, numbered, records, write_video
from servers import Http, free_port
from streamseg.running.plan import make_plans
from streamseg.sinks.outputs import Outputs
from streamseg.sources import SourceOptions


@pytest.fixture
def clips(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("other").mkdir()
    return [write_video(name, count) for name, count in (("a.mp4", 12), ("other/a.mp4", 9), ("b.mp4", 15))]


def test_each_source_gives_what_it_gives_alone(clips):
    Path("bad.mp4").write_text("not a video")
    summaries = streamseg.run([*clips, "bad.mp4"], jsonl="{name}.jsonl", points=True, **QUICK)
    assert [(s.frames, s.state) for s in summaries] == [
        (12, "ended"),
        (9, "ended"),
        (15, "ended"),
        (0, "failed"),
    ]
    assert "bad.mp4" in summaries[-1].error
    for clip, name in zip(clips, ("a-1", "a-2", "b"), strict=True):
        streamseg.run(clip, jsonl="alone.jsonl", points=True, overwrite=True, **QUICK)
        assert Path(f"{name}.jsonl").read_bytes() == Path("alone.jsonl").read_bytes()


def test_a_list_of_images_is_one_source(tmp_path):
    paths = [tmp_path / f"{number}.png" for number in range(3)]
    for number, path in enumerate(paths):
        cv2.imwrite(str(path), numbered(number))
    assert [summary.frames for summary in streamseg.run(paths, **QUICK)] == [3]


def test_masks_as_a_bool_is_the_setting(clips):
    streamseg.run(clips[0], jsonl="a.jsonl", masks=False, **QUICK)
    assert {line["status"] for line in records(Path("a.jsonl").read_bytes())} == {"masks_off"}


@pytest.mark.slow
def test_more_cameras_than_cores_all_run_at_once(clips, monkeypatch):
    monkeypatch.setattr(cv2, "getNumberOfCPUs", lambda: 1)
    with Http() as server:
        streamseg.run([f"{server.url}/camera"] * 3, masks="{name}", max_frames=15, **QUICK)
    spans = [sorted(path.stat().st_mtime for path in folder.iterdir()) for folder in Path().glob("127*")]
    assert len(spans) == 3
    assert max(span[0] for span in spans) < min(span[-1] for span in spans)


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [({"jsonl": "all.jsonl"}, "{name}"), ({"jsonl": "-"}, "stdout"), ({"video": "{name}.mp4"}, "input")],
)
def test_outputs_that_would_collide(clips, outputs, cause):
    with pytest.raises(streamseg.OutputError, match=cause):
        streamseg.run(clips, overwrite=True, **outputs, **QUICK)


_ALONE = ["unshare", "--map-root-user", "--net"]
"""Ray calls cloud metadata addresses as it starts a cluster. In this namespace there is only loopback."""
_ON_RAY = """
import fcntl, socket, struct, subprocess, sys
assert [name for _, name in socket.if_nameindex()] == ["lo"]
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS: up
import ray
cluster = ray.init("local", num_cpus=2, include_dashboard=False,
                   object_store_memory=80_000_000, _temp_dir=sys.argv[1])
command = [sys.executable, "-m", "streamseg", "run", "--ray", cluster.address_info["address"], *sys.argv[2:]]
sys.exit(subprocess.call(command))
"""


@pytest.mark.slow
def test_a_camera_stays_on_this_machine():
    pytest.importorskip("ray")
    from streamseg.running.remote import job_on_cluster

    plans = make_plans([0, "rtsp://127.0.0.1/cam"], streamseg.load_config(), SourceOptions(), Outputs())
    assert [type(job_on_cluster(plan)).__name__ for plan in plans] == ["Job", "RemoteJob"]


@pytest.mark.slow
def test_ray_gives_the_same_results_and_logs_no_password(clips, tmp_path):
    pytest.importorskip("ray")
    if not shutil.which("unshare") or subprocess.run([*_ALONE, "true"]).returncode:
        pytest.skip("Ray is only started in a network namespace of its own, and none can be made")
    Path("ray_bootstrap_config.yaml").write_text("{}")  # With this in its home, Ray does not even try.
    private = {
        "HOME": str(tmp_path),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On every system, this binds Ray to loopback.
        "CAMERA": f"rtsp://admin:hunter2@127.0.0.1:{free_port()}/cam",
    }
    streamseg.run(clips, jsonl="{name}.here", points=True, **QUICK)
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory() as folder:
        arguments = [folder, *clips, "env:CAMERA", "--jsonl", "{name}.there", "--points", *QUICK_ARGS]
        arguments += ["--clips", "{name}", "--events", "{name}/events", "--tracks", "{name}.csv"]
        done = subprocess.run(
            [*_ALONE, sys.executable, "-c", _ON_RAY, *arguments],
            env=os.environ | private,
            capture_output=True,
            timeout=240,
        )
        logs = [path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()]
    assert (done.returncode, b"Connection refused" in done.stderr) == (1, True), done.stderr
    for name in ("a-1", "a-2", "b"):
        assert records(Path(f"{name}.there").read_bytes()) == records(Path(f"{name}.here").read_bytes())
        assert all(Path(path).exists() for path in (f"{name}/events", f"{name}.csv"))
    assert logs
    assert not any(b"hunter2" in text for text in (done.stdout, done.stderr, *logs))
