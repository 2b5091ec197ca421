"""Show a webcam in the browser, and say when an episode of motion starts and ends.

python demos/webcam.py [SOURCE] [--port N]
"""

import argparse
import contextlib

import streamseg
from streamseg.preview import Preview


def main(source: str, port: int) -> None:
    with streamseg.segment(source) as stream, Preview(port=port) as preview:
        preview.attach(stream)
        print(f"Open {preview.url}", flush=True)
        for result in stream:
            preview.write(result)
            for event in result.events:
                print(f"{event.timestamp:7.2f} s  {event.type}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", default="0")
    parser.add_argument("--port", type=int, default=8765)
    with contextlib.suppress(KeyboardInterrupt):
        main(**vars(parser.parse_args()))
