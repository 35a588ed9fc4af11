import shutil
import signal

import pytest
from operating import Desk, write_panel

# Under a shell's `&`, Ctrl-C is ignored, and the commands that we start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def new_desk(tmp_path):
    desk = Desk(tmp_path)
    yield desk
    desk.clear()


@pytest.fixture
def shared_desk(shared_server, tmp_path):
    """A new state folder beside panel.yaml, whose commands use the shared server."""
    desk = Desk(tmp_path, shared_server)
    write_panel(tmp_path)
    yield desk
    desk.clear()


@pytest.fixture(scope="session")
def _template(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("template"))
    desk.run("refresh", write_panel(desk.folder))
    return desk


@pytest.fixture
def desk(_template, new_desk):
    """A state folder that has published one refresh of panel.yaml, which lies beside it.

    Each command on it starts a server of its own, so it is for the tests marked slow.
    """
    shutil.copytree(_template.folder, new_desk.folder, dirs_exist_ok=True)
    return new_desk
