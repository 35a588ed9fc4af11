"""What a flow returns, and the short summary in it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

Table = list[list[str]]
"""A header row, then the body."""
Summary = list[str | Table]
"""Paragraphs and tables, all plain text."""


@dataclass(frozen=True)
class Outcome:
    """A finished run."""

    run_id: str
    """In MLflow. After an unchanged refresh, the earlier run's."""
    folder: Path
    """Holds the run's files: `out` if that was given."""
    files: tuple[str, ...] = field(repr=False)
    url: str
    summary: Summary = field(repr=False)
    unchanged: bool = False

    def markdown(self) -> str:
        blocks = [_escape(block) if isinstance(block, str) else _table(block) for block in self.summary]
        return "\n\n".join([*blocks, f"[Open the run in MLflow]({self.url})"])


def _table(rows: Table) -> str:
    header, *body = [[_escape(cell) for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *body])


def _escape(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|#&~!])", r"\\\1", " ".join(text.split()))
