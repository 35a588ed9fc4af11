"""Turning the faults of disks and servers into messages that say what to do."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from regimecast.errors import RegimecastError, reason_for
from regimecast.runtime.environment import without_secrets
from regimecast.runtime.home import Home
from regimecast.runtime.progress import progress

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_INTERRUPTS = ("KeyboardInterrupt", "TerminationSignal")
"""By name, as the second is Prefect's, which the command line has yet to import."""
_SERVICE_OF_PACKAGE = {"mlflow": "MLflow", "sqlalchemy": "MLflow", "httpx": "Prefect", "distributed": "Dask"}


@contextmanager
def explaining_faults(home: Home) -> Iterator[None]:
    """Anything that is not the surroundings' fault passes unchanged: it is a bug, and keeps its traceback."""
    try:
        yield
    except RegimecastError:
        raise
    except Exception as error:
        # Stopped while it sets up a task, Prefect trips over the task that is not there yet.
        if error.__context__ and type(error.__context__).__name__ in _INTERRUPTS:
            raise error.__context__ from None
        home.check_space()
        if isinstance(error, OSError) and error.errno and (error.filename or error.errno in NO_ROOM):
            remedy = "Free some space" if error.errno in NO_ROOM else "Correct that"
            raise RegimecastError(
                f"Cannot use {error.filename or home.path}: {error.strerror}. "
                f"Nothing published is lost. {remedy} and run again."
            ) from None
        for kind in type(error).__mro__:
            if service := _SERVICE_OF_PACKAGE.get(kind.__module__.partition(".")[0]):
                # Prefect may fail while it records a fault that has been explained already.
                if first := _explained_cause(error):
                    raise first from None
                reason = without_secrets(str(error) or kind.__name__).splitlines()[0][:200].rstrip(".")
                raise RegimecastError(
                    f"{service} failed during the run: {reason}. Nothing published is lost. "
                    f"Check that {service} is up and has disk space, and run again."
                ) from None
        raise


@contextmanager
def tidying(what: str) -> Iterator[None]:
    """For work that no result depends on: its failure is only a warning."""
    try:
        yield
    except Exception as error:
        progress.warning("Could not %s. %s", what, without_secrets(reason_for(error)).splitlines()[0])


def _explained_cause(error: BaseException | None) -> RegimecastError | None:
    while error and not isinstance(error, RegimecastError):
        error = error.__context__
    return error if isinstance(error, RegimecastError) else None
