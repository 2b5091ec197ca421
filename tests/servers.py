"""Stream servers on loopback. Run as a program, this publishes frames that show the clock."""

import socket
import ssl
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np

from media import BITS, av, eventually, number_of, numbered

_CONFIG = """
logLevel: error
api: false
metrics: false
pprof: false
playback: false
rtmp: false
hls: false
webrtc: false
srt: false
rtspEncryption: "{encryption}"
rtspsAddress: 127.0.0.1:{secure_port}
rtspServerCert: server.pem
rtspServerKey: server.pem
rtspTransports: [{transports}]
rtspAddress: 127.0.0.1:{port}
rtpAddress: 127.0.0.1:{rtp}
rtcpAddress: 127.0.0.1:{rtcp}
authInternalUsers:
  - user: any
    permissions: [{{action: publish}}, {{action: read, path: cam}}]
  - user: viewer
    pass: "{password}"
    permissions: [{{action: read, path: locked}}]
paths:
  cam:
  locked:
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def clock_frame(size=(160, 96)):
    return numbered(int(time.time() * 1000) % 2**BITS, size)


def true_age(image):
    """Seconds since `clock_frame` drew this."""
    return (time.time() * 1000 - number_of(image)) % 2**BITS / 1000


class Rtsp:
    """mediamtx with one publisher, whose `sound` is the name of an audio encoder."""

    def __init__(self, program, folder):
        self._program, self._config = program, folder / "mediamtx.yml"
        self.port, self.secure_port = free_port(), free_port()
        self.server = self.publisher = None

    def url(self, path="cam", login=""):
        return f"rtsp://{login}127.0.0.1:{self.port}/{path}"

    def start(self, transports="tcp, udp", password="s3cr@t#1", certificate=None):
        rtp = free_port() // 2 * 2
        self._config.write_text(
            _CONFIG.format(
                transports=transports,
                port=self.port,
                rtp=rtp,
                rtcp=rtp + 1,
                password=password,
                secure_port=self.secure_port,
                encryption="optional" if certificate else "no",
            )
        )
        if certificate:
            certificate.private_key_and_cert_chain_pem.write_to_path(self._config.with_name("server.pem"))
        self.server = subprocess.Popen([self._program, self._config], cwd=self._config.parent)
        eventually(self._listening)

    def publish(self, path="cam", size=(160, 96), fps=30, keyframes=10, transport="tcp", sound=""):
        arguments = map(str, (self.url(path), *size, fps, keyframes, transport, sound))
        self.publisher = subprocess.Popen([sys.executable, __file__, *arguments], stdout=subprocess.PIPE)
        assert self.publisher.stdout.readline()

    def kill_publisher(self):
        _end(self.publisher)

    def stop(self):
        _end(self.publisher)
        _end(self.server)

    def _listening(self):
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0


def _end(process):
    if process and process.returncode is None:
        process.kill()
        process.communicate()


class Http(ThreadingHTTPServer):
    """Serves a folder's files, and at /camera an MJPEG stream that breaks off every `burst` frames.

    /chunked/NAME is a file without its length, and /slow/NAME the same over two seconds.
    /moved/NAME redirects.
    """

    def __init__(self, folder=None, *, fps=20, burst=None, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.fps, self.burst = folder, fps, burst
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{self.server_port}"
        self.requests = []
        if certificate:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            certificate.configure_cert(context)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.sending = threading.Event()
        self.sending.set()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.sending.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients hang up at will."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, name = self.server, self.path[1:].partition("?")[0]
        server.requests.append((name, self.headers))
        way, _, rest = name.partition("/")
        if way == "moved":
            self.send_response(302)
            self.send_header("Location", f"/{rest}")
            return self.end_headers()
        if way in ("chunked", "slow"):
            return self._send_in_chunks((server.folder / rest).read_bytes(), 0.05 if way == "slow" else 0)
        if name != "camera" and not (server.folder and (server.folder / name).is_file()):
            return self.send_error(404)
        self.send_response(200)
        if name != "camera":
            data = (server.folder / name).read_bytes()
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            return self.wfile.write(data)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        for _ in range(server.burst or sys.maxsize):
            server.sending.wait()
            jpeg = cv2.imencode(".jpg", clock_frame())[1].tobytes()
            head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
            self.wfile.write(head + jpeg + b"\r\n")
            time.sleep(1 / server.fps)

    def _send_in_chunks(self, data, pause):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        size = len(data) // 40 + 1
        for chunk in [*(data[start : start + size] for start in range(0, len(data), size)), b""]:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            time.sleep(pause)

    def log_message(self, *_):
        pass


def _publish(url, width, height, fps, keyframes, transport, sound):
    options = {
        "preset": "ultrafast",
        "tune": "zerolatency",
        "g": keyframes,
        "threads": "1",
        "sc_threshold": "0",
    }
    size, fps = (int(width), int(height)), int(fps)
    with av.open(
        url, "w", format="rtsp", container_options={"rtsp_transport": transport, "max_delay": "50000"}
    ) as container:
        track = container.add_stream("libx264", fps, options, width=size[0], height=size[1])
        audio = sound and container.add_stream(sound, 8000, layout="mono")
        container.start_encoding()
        print("publishing", flush=True)
        start = time.monotonic()
        while True:
            frame = av.VideoFrame.from_ndarray(clock_frame(size), format="bgr24")
            frame.pts = round((time.monotonic() - start) * fps)
            container.mux(track.encode(frame))
            if audio:
                hum = av.AudioFrame.from_ndarray(np.full((1, 8000 // fps), 999, np.int16), layout="mono")
                hum.sample_rate, hum.pts = 8000, frame.pts * (8000 // fps)
                container.mux(audio.encode(hum))
            time.sleep(max(start + (frame.pts + 1) / fps - time.monotonic(), 0))


if __name__ == "__main__":
    _publish(*sys.argv[1:])
