import signal

import cv2
import pytest

import streamseg


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers(config):
    """Only the whole quick tier is shared out. Servers and browsers need the cores themselves."""
    return None if config.option.markexpr == "not slow" and not config.option.file_or_dir else 0


def pytest_sessionstart(session):
    """The whole suite needs every kernel, and `warm_up` compiles them on several cores."""
    if not session.config.option.file_or_dir and not hasattr(session.config, "workerinput"):
        streamseg.warm_up()


@pytest.fixture(autouse=True, scope="session")
def _one_opencv_thread():
    """The tests' frames are too small to gain from more."""
    cv2.setNumThreads(1)


@pytest.fixture(autouse=True, scope="session")
def _state_apart(tmp_path_factory):
    """Keeps the preview's token out of the user's home, also in the commands that tests start."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True, scope="session")
def _children_hear_ctrl_c():
    """A shell's background job ignores SIGINT, and commands that the tests interrupt would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
