"""mediamtx on loopback, taking RTSP and RTMP, plain or encrypted."""

import socket
import subprocess

import trustme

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
rtspEncryption: optional
rtspsAddress: 127.0.0.1:{rtsps}
rtspServerCert: publishing.pem
rtspServerKey: publishing.pem
rtmpEncryption: optional
rtmpsAddress: 127.0.0.1:{rtmps}
rtmpServerCert: publishing.pem
rtmpServerKey: publishing.pem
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
        self._ports = {scheme: free_port() for scheme in ("rtsp", "rtsps", "rtmp", "rtmps")}
        self._config, self.authority = folder / "publishing.yml", folder / "authority.pem"
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.authority)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
            folder / "publishing.pem"
        )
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
            return client.connect_ex(("127.0.0.1", self._ports["rtmps"])) == 0
