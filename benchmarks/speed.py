"""Speed, memory and start-up against their targets. Run it on a quiet Linux or macOS machine.

DATA holds davis/ in the DAVIS layout and fixed/ and drive/ in the CDnet layout.
"""

import argparse
import os
import platform
import sys
import tempfile
import time
from pathlib import Path

import cv2
import speed_commands
import speed_interfaces
import speed_kernels
import speed_plot
import speed_surveillance
import speed_update
from speed_setup import Row, Setup
from threadpoolctl import threadpool_limits

from streamseg import StreamsegError, warm_up
from streamseg.evaluation.tables import markdown

SECTIONS = {
    section.__name__: section
    for section in (
        speed_update.davis,
        speed_update.fixed,
        speed_update.drives,
        speed_update.quiet,
        speed_update.sizes,
        speed_update.threads,
        speed_update.crowd,
        speed_update.length,
        speed_kernels.superpixels,
        speed_kernels.mixture,
        speed_commands.command,
        speed_commands.start,
        speed_surveillance.scan,
        speed_surveillance.cameras,
        speed_interfaces.sources,
        speed_interfaces.outputs,
        speed_interfaces.long_runs,
        speed_plot.plot,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="sections:\n"
        + "\n".join(f"  {name:12} {section.__doc__}" for name, section in SECTIONS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS), metavar="NAME")
    parser.add_argument("--effort", type=float, default=1.0, help="scales the numbers of clips and frames")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results", metavar="DIR")
    parser.add_argument(
        "--recordings", nargs="+", type=Path, default=[], metavar="VIDEO", help="fixed cameras"
    )
    parser.add_argument("--dvr-scan", type=Path, metavar="PROGRAM", help="from the package dvr-scan-headless")
    options = parser.parse_args()

    options.out.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    print(f"{platform.platform()}, {os.cpu_count()} cores")
    print(f"Python {platform.python_version()}, OpenCV {cv2.__version__}")
    missed: list[Row] = []
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        setup = Setup(
            options.data, options.out, Path(scratch), options.effort, options.recordings, options.dvr_scan
        )
        for config in setup.presets.values():
            warm_up(config)
        for name in dict.fromkeys(options.sections):
            start = time.perf_counter()
            rows = list(SECTIONS[name](setup))
            title = f"{name} (took {time.perf_counter() - start:.0f} s)"
            print("\n" + markdown([title, "measured", "target", ""], rows), flush=True)
            missed += [row for row in rows if row.verdict == "MISSED"]
    if missed:
        print("\n" + markdown(["targets missed", "measured", "target"], [row[:3] for row in missed]))


if __name__ == "__main__":
    try:
        main()
    except StreamsegError as error:
        sys.exit(str(error))
