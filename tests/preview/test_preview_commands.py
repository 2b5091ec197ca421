"""`run --preview` and `demo --preview`: what they list, and when they end."""

import os
import signal
import subprocess

import pytest

from media import STREAMSEG, records, run, run_command
from viewers import Client, serving

pytestmark = pytest.mark.slow


def test_an_unattended_script_ends(clip):
    done = run(clip, "--preview", "--port", 0, "--jsonl", "-")
    assert (done.returncode, len(records(done.stdout))) == (0, 90)


def test_the_page_stays_while_it_is_open_and_the_outputs_are_whole_by_then(clip):
    command = run_command(
        clip, "--jsonl", "-", "--points"
    )  # More than a pipe holds, so the run waits for us.
    with serving(command, stdout=subprocess.PIPE) as (process, url):
        with Client(url) as client:
            client.ask({"sensitivity": 0.9}, source=str(clip))
            lines = records(process.stdout.read())
            assert [line["index"] for line in lines] == list(range(90))
            assert client.seek(2)["frame"]["time"] == 2
            assert process.poll() is None
        assert process.wait(60) == 0


def test_on_a_terminal_the_page_stays_until_ctrl_c(clip):
    ours, theirs = os.openpty()
    command = run_command(clip, "--max-frames", 5, "--preview", "--port", 0)
    with subprocess.Popen(command, stdin=theirs, stderr=theirs) as process, os.fdopen(ours) as screen:
        try:
            os.close(theirs)
            url = next(line for line in screen if "until Ctrl-C" in line).split()[-3]
            with Client(url) as client:
                assert client.seek(9)["frame"]["index"] == 4
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()


def test_sources_keep_the_order_of_the_command_and_a_missing_one_says_why(clip, tmp_path):
    (tmp_path / "broken.mp4").write_text("not a video")
    names = [str(clip), str(tmp_path / "missing.mp4"), str(tmp_path / "broken.mp4"), str(clip)]
    with serving(run_command(*names)) as (process, url), Client(url) as client:
        assert client.ask()["sources"] == [*names[:3], f"{clip} (2)"]
        for name in names[1:3]:
            status = client.until(lambda _: client["status"]["state"] == "failed", source=name)["status"]
            assert name in status["error"]
        client.until(lambda _: client["recording"]["complete"], source=f"{clip} (2)")
        process.terminate()
        assert process.wait(60) == 1


def test_the_demo_has_a_host_a_name_and_a_frame_age_and_counts_its_drops():
    too_slow = ["--set", "working_size=640", "--set", "slic_rounds=20", "--set", "superpixels=20000"]
    with serving([*STREAMSEG, "demo", "--host", "localhost", *too_slow]) as (_, url), Client(url) as client:
        client.until(lambda _: client["frame"] and client["status"]["dropped"])
    assert url.startswith("http://localhost:")
    assert client["sources"] == ["demo scene"]
    assert client["frame"]["age"] > 0
