"""The sign and integer constraints that a series has always met."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Support:
    """The values from `lower` to `upper`, or only the whole numbers among them."""

    lower: float = -np.inf
    upper: float = np.inf
    whole: bool = False

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        """A series that never crossed zero will not, and one that never touched it will not either."""
        whole = bool((values == values.round()).all())
        margin = 0.0 if (values == 0).any() else 1.0 if whole else 1e-6 * float(np.abs(values).min())
        return cls(margin if values.min() >= 0 else -np.inf, -margin if values.max() <= 0 else np.inf, whole)

    @property
    def edges(self) -> np.ndarray:
        """The ends of the stretch that rounds to allowed values."""
        return np.array([self.lower - self.whole / 2, self.upper + self.whole / 2])

    def nearest(self, values: np.ndarray) -> np.ndarray:
        return np.clip(np.round(values) if self.whole else values, self.lower, self.upper)
