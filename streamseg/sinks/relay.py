"""A program that copies NUT from stdin to a server, for `PublishSink`.

PyAV connects while it holds the interpreter's lock and without a time-out, so a silent server would freeze
every thread of the process that asked. This runs by its path, and imports nothing of streamseg.

The arguments are the container's format, the time-out in seconds and any KEY=VALUE options for FFmpeg. The
address is in the environment.
On stdout, a first line says `connected` and a last one why it failed.
"""

import faulthandler
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import av

ADDRESS_VARIABLE = "STREAMSEG_PUBLISH_TO"
CONNECTED = "connected"
_HEAD_START = 0.15
"""Seconds: more than sound lags its picture by, once it is encoded."""
_OPTIONS = {
    "rtsp": {"rtsp_transport": "tcp"},
    "flv": {"flvflags": "no_duration_filesize"},
    "mpegts": {"omit_video_pes_length": "0", "pes_payload_size": "0"},  # A reader need not await the next.
}


def hurry(picture: av.Packet) -> None:
    """Date a picture's decoding early. A muxer would otherwise hold it until the sound has caught up."""
    assert picture.pts is not None
    picture.dts = picture.pts - round(_HEAD_START / picture.time_base)


@contextmanager
def _within(seconds: float) -> Iterator[None]:
    """End the process if the block takes longer. This watchdog needs no interpreter lock."""
    faulthandler.dump_traceback_later(seconds, exit=True)
    yield
    faulthandler.cancel_dump_traceback_later()


def _relay(address: str, muxer: str, timeout: float, options: dict[str, str]) -> None:
    source = av.open("pipe:0", "r", "nut", {"probesize": "32", "analyzeduration": "0", "fpsprobesize": "0"})
    options |= _OPTIONS[muxer] | {"flush_packets": "1", "max_delay": "0", "max_interleave_delta": "1"}
    server = av.open(address, "w", muxer, container_options=options)
    streams = [server.add_stream_from_template(stream, opaque=True) for stream in source.streams]
    with _within(timeout):
        server.start_encoding()
    print(CONNECTED, flush=True)
    for packet in source.demux():
        if packet.size:
            packet.dts, packet.stream = packet.pts, streams[packet.stream_index]
            if len(streams) > 1 and packet.stream_index == 0:
                hurry(packet)
            with _within(timeout):
                server.mux(packet)
    with _within(timeout):
        server.close()


if __name__ == "__main__":
    try:
        given = dict(option.split("=", 1) for option in sys.argv[3:])
        _relay(os.environ[ADDRESS_VARIABLE], sys.argv[1], float(sys.argv[2]), given)
    except av.FFmpegError as error:
        print(error.strerror, flush=True)  # The whole message would quote the address.
        os._exit(1)
