"""Show a webcam in the browser, and say when an object comes or goes.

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
        before: set[int] = set()
        for result in stream:
            preview.write(result)
            now = {found.id for found in result.objects}
            for identity in sorted(now ^ before):
                change = "appeared" if identity in now else "is gone"
                print(f"{result.timestamp:7.2f} s  object {identity} {change}", flush=True)
            before = now


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", default="0")
    parser.add_argument("--port", type=int, default=8765)
    with contextlib.suppress(KeyboardInterrupt):
        main(**vars(parser.parse_args()))
