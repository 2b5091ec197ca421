"""Write the list of kernels and argument types that a first start compiles on several cores.

Run it after adding a kernel or changing one's arguments.
"""

import argparse
import json
import multiprocessing
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numba.extending

from streamseg import Config, load_config
from streamseg._support.compiling import KERNELS, describe
from streamseg.config import PRESETS
from streamseg.warmup import AT_REST, warm_up, warm_up_at_rest


def loaded(warm: Callable[[Config], None], preset: str) -> list[tuple[str, str]]:
    """The kernels that a warm-up has loaded. From a full cache, those are the ones that Python calls."""
    warm(load_config(preset=preset))
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("streamseg.")]
    kernels = {
        each for module in modules for each in vars(module).values() if numba.extending.is_jitted(each)
    }
    return [
        (f"{kernel.__module__}:{kernel.__name__}", json.dumps([describe(kind) for kind in signature]))
        for kernel in kernels
        for signature in kernel.signatures
    ]


def listing() -> str:
    groups = defaultdict(list)
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as new_process:
        for preset in PRESETS:
            for group, warm in ((preset, warm_up), (AT_REST.format(preset), warm_up_at_rest)):
                new_process.apply(loaded, [warm, preset])  # Fills the cache.
                for kernel in new_process.apply(loaded, [warm, preset]):
                    groups[kernel].append(group)
    rows = ([name, groups[name, types], json.loads(types)] for name, types in sorted(groups))
    return "".join(f"{json.dumps(row)}\n" for row in rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=KERNELS)
    parser.parse_args().out.write_text(listing(), "ascii")
