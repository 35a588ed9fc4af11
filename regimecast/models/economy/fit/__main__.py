"""python -m regimecast.models.economy.fit FRED_MD.csv"""

from hashlib import sha256
from pathlib import Path

import cyclopts
import pandas as pd
from rich.progress import track
from threadpoolctl import threadpool_limits

from regimecast.models.economy.calibration import FILE, Calibrations
from regimecast.models.economy.fit.ablation import ablate
from regimecast.models.economy.fit.cases import Archive
from regimecast.models.economy.fit.search import calibrate

FIRST_YEARS = 15
"""Of data, before the first calibration."""


def main(fred_md: Path, /, *, out: Path = FILE, ablation: bool = False) -> None:
    """Fit a calibration for every fifth December, and one for the end of the data.

    Parameters
    ----------
    fred_md
        A FRED-MD vintage as published.
    out
        Where the calibrations go.
    ablation
        Fit nothing, but print what each term of those in `out` is worth.
    """
    archive = Archive.read(fred_md)
    if ablation:
        print(
            ablate(archive, Calibrations.model_validate_json(out.read_bytes()).calibrations)
            .round(2)
            .to_string()
        )
        return
    months = archive.levels.index[12 * FIRST_YEARS :]
    ends: list[pd.Period] = [month for month in months[:-1] if (month + 1).ordinal % 60 == 0] + [months[-1]]
    calibrations = [calibrate(fred_md, end) for end in track(ends, "Calibrating")]
    data = f"{fred_md.name}, SHA-256 {sha256(fred_md.read_bytes()).hexdigest()[:12]}"
    out.write_text(
        Calibrations(data=data, calibrations=calibrations).model_dump_json(indent=1) + "\n", "utf-8"
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        cyclopts.run(main)
