"""Addresses: a password reaches its server, and nothing else."""

import os
import re
import sys
import traceback
from pathlib import Path
from types import SimpleNamespace
from unittest import mock
from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from media import (
    av,
    read_all,
    segment,
)
from servers import free_port
from streamseg import SourceError, cli
from streamseg.sources import SourceOptions
from streamseg.sources.address import locate
from streamseg.sources.urls import split_url

PATTERN = "testsrc2=s=160x96:r=30"


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://admin:hunter2@{host}/cam",
        "RTSP://admin:hun/ter2#hunter2@{host}/cam",
        "http://{host}/cam?token=hunter2",
        "rtsp://{host}/user=admin&password=hunter2&channel=1",
        "rtsp://admin:hunter2/cam",
        "rtsp:/admin:hunter2@{host}/cam",
        "rtsp//{host}/hunter2",
        "admin:hunter2@{host}",
        "{host}/cam?token=hunter2",
        "rstp://admin:hunter2@{host}/cam",
    ],
)
def test_an_error_never_shows_the_secret(address, caplog):
    with pytest.raises(SourceError) as caught:
        segment(address.format(host=f"127.0.0.1:{free_port()}"))
    error = caught.value
    assert "hunter2" not in "".join(traceback.format_exception(error)) + repr(error.__context__) + caplog.text


@settings(derandomize=True, max_examples=300)
@given(st.text("abZ@#/?:+& é[]!", min_size=1, max_size=12), st.booleans())
def test_any_password_is_encoded_exactly_once(password, encoded):
    try:
        url, name = split_url(
            f"rtsp://me:{quote(password, safe='') if encoded else password}@10.0.0.2:554/a?b=c"
        )
    except SourceError:
        assert not encoded
        assert re.search("@.*[/?]", password)
        return
    parts = urlsplit(url)
    assert (unquote(parts.password), parts.hostname, parts.path) == (password, "10.0.0.2", "/a")
    assert name == "rtsp://10.0.0.2:554"


@pytest.mark.parametrize(
    "url",
    [
        "http://host/a@b.mp4",
        "http://u:p@10.0.0.2/a?mail=b@c",
        "http://10.0.0.2:80/a@2x.mp4",
        "rtsp://[::1]:554/a@b",
    ],
)
def test_an_at_sign_after_the_host_is_left_alone(url):
    assert split_url(url)[0] == url


def test_an_unset_variable_is_named(monkeypatch):
    monkeypatch.delenv("CAMERA", raising=False)
    with pytest.raises(SourceError, match="CAMERA is not set"):
        segment("env:CAMERA")


@pytest.mark.parametrize("login", ["admin:2024/Secret", "admin:P@ss.word/1", "me@mail.org:12?x"])
def test_an_ambiguous_address_is_refused_unquoted(login):
    with pytest.raises(SourceError, match=r"^the rtsp address can be read in two ways: [^.]*%2F[^.]*$"):
        split_url(f"rtsp://{login}@host/s")


@pytest.mark.parametrize("quotes", ['""', "''", "\u201c\u201d"])
def test_quotes_around_an_address_are_dropped(monkeypatch, quotes):
    monkeypatch.setenv("CAMERA", f"{quotes[0]}rtsp://a:b@host/s{quotes[1]}")
    assert locate("env:CAMERA", SourceOptions()).target == "rtsp://a:b@host/s"


PIECES = ("Zq", "xJ", "7391", "Kv.Wy")
secrets = st.lists(st.sampled_from([*PIECES, *"@/?#:&=%\\ '\"$*["]), min_size=1, max_size=6).map("".join)
addresses = st.builds(
    lambda quote, scheme, form, secret: f"{quote}{scheme}{form.format(secret)}{quote}",
    st.sampled_from(["", "'", '"']),
    st.sampled_from(["rtsp://", "HTTP://", "rtsp:/", "rtsp//", "rtsp:", "rstp://", " rtsp://", ""]),
    st.sampled_from(["admin:{}@127.0.0.1:9/s", "admin:{}@127.0.0.1", "127.0.0.1:9/s?token={}"]),
    secrets,
)


@pytest.fixture
def no_network(monkeypatch):
    """Nothing is connected to, and the failure quotes the address, as PyAV's does."""

    def refuse(target, *_, **__):
        raise av.error.ConnectionRefusedError(111, "Connection refused", target)

    monkeypatch.setattr(av, "open", refuse)


@pytest.mark.usefixtures("no_network")
@settings(derandomize=True, max_examples=300, deadline=None)
@given(addresses, st.sampled_from(["text", "path", "env"]))
def test_no_part_of_a_secret_is_in_an_error_or_a_name(address, way):
    source = {"text": address, "path": Path(address), "env": "env:CAMERA"}[way]
    with mock.patch.dict(os.environ, CAMERA=address), pytest.raises(SourceError) as caught:
        read_all(source)
    shown = "".join(traceback.format_exception(caught.value))
    assert not any(piece.lower() in shown.lower() for piece in PIECES)


@pytest.mark.usefixtures("no_network")
@settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(addresses, st.sampled_from(["", "devices", "run 0 --timeout", "run 0 --config", "run 0 --start"]))
def test_no_part_of_a_secret_is_in_a_usage_error(monkeypatch, capsys, address, before):
    monkeypatch.setattr(sys, "argv", ["streamseg", *before.split(), address])
    monkeypatch.setattr(cli.run, "tune_for_streaming", lambda **_: None)
    with mock.patch.object(cli, "logging"), pytest.raises(SystemExit) as caught:
        cli.main()
    shown = f"{caught.value.code} {capsys.readouterr()}"
    assert "Usage" in shown or "streamseg:" in shown
    assert not any(piece in shown for piece in PIECES)


def test_on_windows_wildcards_are_expanded_and_variables_are_not(monkeypatch, tmp_path):
    (tmp_path / "a.mp4").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        cli, "sys", SimpleNamespace(platform="win32", argv=["", "*.mp4", "rtsp://a:$HOME@b/?c"])
    )
    with mock.patch.object(cli, "app") as command, mock.patch.object(cli, "logging"):
        cli.main()
    assert command.call_args.args == (["a.mp4", "rtsp://a:$HOME@b/?c"],)
