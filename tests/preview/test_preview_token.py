import stat
from urllib.parse import parse_qs, urlsplit

import pytest

from streamseg.preview import Preview


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_STATE_HOME")
    return tmp_path


def token_of_a_run(token=None):
    with Preview(port=0, token=token) as preview:
        return parse_qs(urlsplit(preview.url).query)["token"][0]


def test_the_token_is_private_and_survives_a_restart(home):
    token = token_of_a_run()
    (path,) = home.rglob("preview-token")
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path, path.parent)] == [0o600, 0o700]
    assert token_of_a_run() == token_of_a_run("") == token == path.read_text()
    assert token_of_a_run("mine") == "mine"


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.chmod(0o644),
        lambda path: path.write_text(""),
        lambda path: path.write_bytes(b"\xff" * 30),
        lambda path: path.unlink(),
    ],
)
def test_a_token_that_is_exposed_or_damaged_is_replaced(home, spoil):
    before = token_of_a_run()
    (path,) = home.rglob("preview-token")
    spoil(path)
    assert before != token_of_a_run() == path.read_text()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_home_that_cannot_be_written_still_gets_a_token(home, monkeypatch, caplog):
    (home / "file").touch()
    monkeypatch.setenv("HOME", str(home / "file"))
    assert token_of_a_run() != token_of_a_run()
    assert "this run only" in caplog.text
