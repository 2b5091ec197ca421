import socket
import urllib.error
import urllib.request
from urllib.parse import parse_qs, urlsplit

import aiohttp
import pytest

import streamseg
from streamseg.preview import Preview
from streamseg.preview.access import Access
from viewers import Client


@pytest.fixture
def preview():
    with Preview(port=0) as preview:
        yield preview


def status_of(url, headers=None):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        response = opener.open(urllib.request.Request(url, headers=headers or {}), timeout=20)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status


@pytest.mark.parametrize("token", [None, "", "s3 &é"])
def test_nothing_is_shown_or_changed_without_the_token(token):
    with Preview(port=0, token=token) as preview:
        base = preview.url.partition("?")[0]
        for url in (base + "?", base + "?token=", preview.url[:-1]):
            assert status_of(url) == 403
            with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                Client(url)
        assert status_of(preview.url) == 200
        with Client(preview.url) as client:
            assert client.ask()["sources"] == []


@pytest.mark.parametrize("origin", ["http://other.example", "http://127.0.0.1:1", "null"])
def test_another_site_cannot_watch(preview, origin):
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        Client(preview.url, origin=origin)


def test_another_host_name_is_refused(preview):
    assert status_of(preview.url, {"Host": "other.example"}) == 403


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.7"])
def test_off_loopback_addresses_are_ours_and_other_names_are_not(address):
    access = Access(address, address, "sesame")
    url = urlsplit(access.url(80))
    assert not access.admits("")
    assert access.admits(parse_qs(url.query)["token"][0])
    assert access.refusal({"Host": url.netloc}) is None
    assert access.refusal({"Host": "192.0.2.7:80"}) is None
    assert access.refusal({"Host": "other.example"})


@pytest.mark.parametrize(
    ("host", "ours"),
    [(host, True) for host in ("localhost:9000", "LOCALHOST", "127.0.0.1:1", "[::1]:8765")]
    + [
        (host, False) for host in ("", "[", "192.0.2.7", "localhost.other.example", "127.0.0.1.other.example")
    ],
)
def test_on_loopback_only_loopback_names_are_ours(host, ours):
    assert (Access("127.0.0.1", "127.0.0.1", "sesame").refusal({"Host": host}) is None) == ours


def test_a_busy_port_is_named_and_closing_frees_it(preview):
    url = urlsplit(preview.url)
    assert url.hostname == "127.0.0.1"
    with pytest.raises(streamseg.OutputError, match=rf"port {url.port}: Address already in use$"):
        Preview(port=url.port)
    preview.close()
    socket.create_server((url.hostname, url.port)).close()
