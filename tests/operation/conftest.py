import os
import shutil
import signal
import tempfile

import pytest
from operating import Desk, write_panel

# Prefect would otherwise read the developer's own profile, which may name a real server.
_PREFECT_HOME = tempfile.TemporaryDirectory()
os.environ["PREFECT_HOME"] = _PREFECT_HOME.name
os.environ.pop("REGIMECAST_WEBHOOK_URL", None)
# Under a shell's `&`, Ctrl-C is ignored, and the commands that we start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def new_desk(tmp_path):
    desk = Desk(tmp_path)
    yield desk
    desk.clear()


@pytest.fixture(scope="session")
def _template(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("template"))
    desk.run("refresh", write_panel(desk.folder))
    return desk


@pytest.fixture
def desk(_template, new_desk):
    """A state folder that has published one refresh of panel.yaml, which lies beside it."""
    shutil.copytree(_template.folder, new_desk.folder, dirs_exist_ok=True)
    return new_desk


@pytest.fixture(scope="module")
def python_desk(_template, tmp_path_factory):
    """A state folder with a server, for flows called from this process."""
    from regimecast.runtime.session import session

    desk = Desk(tmp_path_factory.mktemp("python"))
    shutil.copytree(_template.home / "prefect", desk.home / "prefect")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REGIMECAST_HOME", str(desk.home))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        with session():
            yield desk
