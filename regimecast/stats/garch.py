"""GARCH(1,1) with an offset: fitting and simulation."""

from dataclasses import asdict, dataclass
from typing import ClassVar, Self

import numpy as np
from arch.univariate import arch_model
from numpy.typing import ArrayLike
from scipy.signal import lfilter

from regimecast.errors import RegimecastError
from regimecast.stats.arma import BURN_IN
from regimecast.stats.checks import as_series
from regimecast.stats.scaling import mean_and_scale

MAX_PERSISTENCE = 0.999
"""A fit is held just short of `arch + garch = 1`, where the long-run variance ceases to exist."""


@dataclass(frozen=True)
class GARCHProcess:
    """y[t] = offset + e[t], where e[t] has variance v[t] = constant + arch e[t-1]^2 + garch v[t-1]."""

    offset: float = 0.0
    constant: float = 1.0
    arch: float = 0.0
    garch: float = 0.0
    integrated: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if not (min(self.constant, self.arch, self.garch) >= 0 and self.arch + self.garch < 1):
            raise RegimecastError(
                f"GARCH cannot have constant {self.constant}, arch {self.arch} and garch {self.garch}. "
                "Give values of 0 or more, with arch + garch under 1."
            )

    @classmethod
    def fit(cls, values: ArrayLike) -> Self:
        """Fit by Gaussian maximum likelihood. If the search fails, the variance is taken to be constant."""
        series = as_series(values, "GARCH", minimum=4)
        centre, scale = map(float, mean_and_scale(series))
        if np.isinf(scale):
            return cls(centre, 0.0)
        fit = arch_model((series - centre) / scale, rescale=False).fit(disp="off", show_warning=False)
        if fit.convergence_flag:
            return cls(centre, scale**2)
        offset, constant, *weights = fit.params.tolist()
        arch, garch = (np.maximum(weights, 0) / max(1, sum(weights) / MAX_PERSISTENCE)).tolist()
        return cls(centre + scale * offset, constant * scale**2, arch, garch)

    def refit(self, values: ArrayLike) -> Self:
        return self.fit(values)

    @property
    def parameters(self) -> dict[str, float]:
        return asdict(self)

    def variances(self, values: ArrayLike) -> np.ndarray:
        """The variance of each value given those before it, and lastly that of the next value."""
        squares = (as_series(values, "GARCH", minimum=1) - self.offset) ** 2
        return lfilter([1], [1, -self.garch], np.append(squares.mean(), self.constant + self.arch * squares))

    def simulate(self, n_periods: int, n_paths: int = 1, rng: np.random.Generator | int = 0) -> np.ndarray:
        """Independent stationary paths with Gaussian shocks, of shape (n_paths, n_periods)."""
        shocks = np.random.default_rng(rng).standard_normal((BURN_IN + n_periods, n_paths))
        long_run = self.constant / (1 - self.arch - self.garch)
        return self.offset + self.scale_shocks(shocks, long_run)[BURN_IN:].T

    def scale_shocks(self, shocks: np.ndarray, variance: float) -> np.ndarray:
        """Turn unit shocks, (n_periods, n_paths), into errors e, the first of which have `variance`."""
        errors, variances = np.empty(shocks.shape), np.full(shocks.shape[1], variance)
        for period, shock in enumerate(shocks):
            errors[period] = np.sqrt(variances) * shock
            variances = self.constant + self.arch * errors[period] ** 2 + self.garch * variances
        return errors
