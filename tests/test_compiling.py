"""The first start, with an empty cache."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from media import numbered, segment
from streamseg._support.compiling import KERNELS, describe, parse

_COLD = """
import json, sys
from pathlib import Path
from streamseg._support import compiling
from streamseg.superpixels.graph import look_up
import numpy as np
from numba.core import event

compiling.KERNELS = Path(sys.argv[1])
with event.install_recorder("numba:run_pass") as passes:
    compiling.with_kernels("fast", lambda: print(look_up(np.float32([3, 4]), np.int32([1, 0]))))
print("here" if passes.buffer else "elsewhere")
"""


def test_every_listed_type_is_read_back():
    for line in KERNELS.read_text().splitlines():
        arguments = json.loads(line)[2]
        assert [describe(parse(each)) for each in arguments] == arguments


@pytest.mark.slow
def test_the_list_of_kernels_is_up_to_date(tmp_path):
    script = Path(__file__).parents[1] / "benchmarks/list_kernels.py"
    subprocess.run([sys.executable, script, "--out", tmp_path / "list"], check=True)
    found, listed = (
        [json.loads(line)[::2] for line in path.read_text().splitlines()]
        for path in (tmp_path / "list", KERNELS)
    )
    assert found == listed, "run benchmarks/list_kernels.py"


@pytest.mark.slow
@pytest.mark.parametrize("listed", [True, False])
def test_workers_compile_what_is_listed_and_the_caller_the_rest(tmp_path, listed):
    gone = json.dumps(["streamseg.superpixels.graph:_gone", ["fast"], ["int64"]])
    lines = [line for line in KERNELS.read_text().splitlines() if listed and "superpixels.graph:" in line]
    (tmp_path / "list").write_text("\n".join([gone, *lines]))
    said = subprocess.check_output(
        [sys.executable, "-c", _COLD, tmp_path / "list"],
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")},
        text=True,
    )
    assert said.splitlines() == ["[4. 3.]", "elsewhere" if listed else "here"]


@pytest.mark.parametrize(("drop", "called"), [(None, "warm_up_at_rest"), (True, "warm_up")])
def test_only_a_source_that_can_wait_starts_before_every_kernel_is_ready(monkeypatch, drop, called):
    calls = []
    for name in ("warm_up", "warm_up_at_rest"):
        monkeypatch.setattr(f"streamseg.stream.{name}", lambda _, name=name: calls.append(name))
    segment([numbered(0)], drop=drop, hold_time=12.3).close()
    assert calls == [called]
