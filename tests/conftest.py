import signal

import cv2
import pytest

import streamseg


@pytest.fixture(autouse=True, scope="session")
def _one_opencv_thread():
    """The tests' frames are too small to gain from more."""
    cv2.setNumThreads(1)


@pytest.fixture(autouse=True, scope="session")
def _kernels(request):
    """A run of the whole suite needs every kernel, and `warm_up` compiles them on several cores."""
    if request.config.args == request.config.getini("testpaths"):
        streamseg.warm_up()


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
