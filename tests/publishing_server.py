"""mediamtx on loopback, taking RTSP and RTMP."""

import socket
import subprocess

from media import eventually, program
from servers import free_port

_CONFIG = """
logLevel: error
hls: false
webrtc: false
srt: false
rtspTransports: [tcp]
rtspAddress: 127.0.0.1:{rtsp}
rtmpAddress: 127.0.0.1:{rtmp}
authInternalUsers:
  - user: any
    permissions: [{{action: publish, path: out}}, {{action: read, path: out}}]
  - user: writer
    pass: "s3cr@t#1"
    permissions: [{{action: publish, path: locked}}]
paths:
  out:
  locked:
"""


class Server:
    def __init__(self, folder):
        self._ports, self._config = {"rtsp": free_port(), "rtmp": free_port()}, folder / "publishing.yml"
        self._config.write_text(_CONFIG.format(**self._ports))
        self.start()

    def address(self, scheme, path, login=""):
        return f"{scheme}://{login}127.0.0.1:{self._ports[scheme]}/{path}"

    def start(self):
        command = [program("mediamtx", "STREAMSEG_MEDIAMTX"), self._config]
        self._process = subprocess.Popen(command, cwd=self._config.parent)
        eventually(self._listening)

    def close(self):
        self._process.kill()
        self._process.wait()

    def _listening(self):
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self._ports["rtmp"])) == 0
