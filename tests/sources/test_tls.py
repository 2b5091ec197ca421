"""Encrypted sources, against a certificate authority made for the test."""

import pytest
import trustme

from media import ffmpeg, numbers_in, program, segment, write_video
from servers import Http, Rtsp
from streamseg import SourceError

pytestmark = pytest.mark.slow

AUTHORITY, STRANGER = trustme.CA(), trustme.CA()
GOOD = AUTHORITY.issue_cert("127.0.0.1")
BAD = {"stranger": STRANGER.issue_cert("127.0.0.1"), "other host": AUTHORITY.issue_cert("camera.example")}


@pytest.fixture(autouse=True)
def _trusted(tmp_path, monkeypatch):
    AUTHORITY.cert_pem.write_to_path(tmp_path / "roots.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "roots.pem"))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    video = write_video(folder / "a.mp4", 40, movflags="faststart")
    (folder / "key").write_bytes(bytes(range(16)))
    (folder / "key.info").write_text(f"key\n{folder / 'key'}\n")
    for name, more in {
        "plain": [],
        "fragments": ["-hls_segment_type", "fmp4"],
        "ranges": ["-hls_flags", "single_file"],
        "aes": ["-hls_key_info_file", folder / "key.info"],
    }.items():
        ffmpeg("-i", video, "-g", 15, "-hls_time", 0.5, *more, folder / f"{name}.m3u8")
    return folder


@pytest.mark.parametrize(
    "name", ["a.mp4", "plain.m3u8", "fragments.m3u8", "ranges.m3u8", "aes.m3u8", "moved/plain.m3u8"]
)
def test_a_trusted_recording_is_read(site, name):
    with Http(site, certificate=GOOD) as server:
        assert numbers_in(f"{server.url}/{name}") == list(range(40))
    assert not any(asked.startswith("moved/") for asked, _ in server.requests[1:])


def test_a_playlist_s_login_and_headers_reach_every_file(site):
    with Http(site, certificate=GOOD) as server:
        url = server.url.replace("//", "//me:p%40ss@")
        numbers_in(f"{url}/plain.m3u8", input_options={"headers": "X-Key: 7\r\n"})
    assert {(sent["Authorization"], sent["X-Key"]) for _, sent in server.requests} == {
        ("Basic bWU6cEBzcw==", "7")
    }


def test_a_trusted_camera_is_read():
    with Http(certificate=GOOD) as server, segment(f"{server.url}/camera") as stream:
        assert next(stream).age is not None


@pytest.mark.parametrize("fault", BAD)
@pytest.mark.parametrize("name", ["a.mp4", "camera", "plain.m3u8"])
def test_a_bad_certificate_is_named_and_can_be_accepted(site, name, fault):
    with Http(site, certificate=BAD[fault]) as server:
        with pytest.raises(SourceError, match=r"certificate is not trusted.*--insecure"):
            segment(f"{server.url}/{name}")
        assert not server.requests
        with segment(f"{server.url}/{name}", insecure=True) as stream:
            assert next(stream)


@pytest.mark.parametrize("certificate", [GOOD, None])
def test_segments_on_another_server_are_verified_too(site, tmp_path, certificate):
    with Http(site, certificate=GOOD) as good, Http(site, certificate=BAD["stranger"]) as bad:
        for name, host in (("good", good), ("bad", bad)):
            playlist = (site / "plain.m3u8").read_text().replace("plain", f"{host.url}/plain")
            (tmp_path / f"{name}.m3u8").write_text(playlist)
        with Http(tmp_path, certificate=certificate) as server:
            assert numbers_in(f"{server.url}/good.m3u8") == list(range(40))
            with pytest.raises(SourceError, match="certificate is not trusted"):
                numbers_in(f"{server.url}/bad.m3u8")


def test_a_playlist_cannot_name_a_local_file(site, tmp_path):
    (tmp_path / "a.m3u8").write_text((site / "plain.m3u8").read_text().replace("plain", f"file:{site}/plain"))
    with Http(tmp_path, certificate=GOOD) as server, pytest.raises(SourceError, match="not on the web"):
        numbers_in(f"{server.url}/a.m3u8")


@pytest.mark.parametrize("name", ["a.mp4", "plain.m3u8"])
def test_a_missing_file_of_roots_is_named(site, monkeypatch, name):
    monkeypatch.setenv("SSL_CERT_FILE", "absent.pem")
    with Http(site, certificate=GOOD) as server, pytest.raises(SourceError, match=r"read from absent\.pem"):
        numbers_in(f"{server.url}/{name}")


def test_a_live_playlist_is_followed(site):
    whole = (site / "plain.m3u8").read_text()
    (site / "live.m3u8").write_text(whole[: whole.rindex("#EXTINF")])
    with Http(site, certificate=GOOD) as server, segment(f"{server.url}/live.m3u8") as stream:
        next(stream)
        (site / "live.m3u8").write_text(whole)
        assert (stream.live, len(list(stream))) == (True, 39)


@pytest.mark.parametrize("certificate", [GOOD, *BAD.values()], ids=["trusted", *BAD])
def test_rtsps(tmp_path, certificate):
    server = Rtsp(program("mediamtx", "STREAMSEG_MEDIAMTX"), tmp_path)
    url = f"rtsps://127.0.0.1:{server.secure_port}/cam"
    try:
        server.start("tcp", certificate=certificate)
        server.publish()
        if certificate is not GOOD:
            with pytest.raises(SourceError, match="certificate is not trusted"):
                segment(url)
        with segment(url, insecure=certificate is not GOOD) as stream:
            assert stream.read(20)
    finally:
        server.stop()
