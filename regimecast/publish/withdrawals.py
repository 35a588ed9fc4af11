"""Marks on publications that no longer stand: one small file for each, beside the record."""

import json
from datetime import datetime
from pathlib import Path

from regimecast.errors import RegimecastError
from regimecast.refresh.publications import Withdrawal
from regimecast.support.disk import check_format, replacing

FORMAT_VERSION = 1
_SUFFIX = ".withdrawn.json"


def read_withdrawals(folder: Path) -> dict[str, Withdrawal]:
    """By the id of the run."""
    return {path.name.removesuffix(_SUFFIX): _read(path) for path in sorted(folder.glob(f"[!.]*{_SUFFIX}"))}


def add_withdrawal(folder: Path, run_id: str, withdrawal: Withdrawal) -> Withdrawal:
    """Return the withdrawal that holds: the first is never changed."""
    path = folder / f"{run_id}{_SUFFIX}"
    if not path.exists():
        facts = {
            "format_version": FORMAT_VERSION,
            "reason": withdrawal.reason,
            "withdrawn_at": withdrawal.withdrawn_at.isoformat(),
            "fingerprint": withdrawal.fingerprint,
        }
        with replacing(path) as file:
            file.write(json.dumps(facts, indent=1).encode())
    return _read(path)


def _read(path: Path) -> Withdrawal:
    try:
        facts = json.loads(path.read_bytes())
        check_format(path, facts["format_version"], FORMAT_VERSION)
        return Withdrawal(
            facts["reason"], datetime.fromisoformat(facts["withdrawn_at"]), facts["fingerprint"]
        )
    except RegimecastError:
        raise
    except (ValueError, KeyError, TypeError):
        raise RegimecastError(f"{path} is damaged. Delete it, and withdraw that run again.") from None
