"""An equal mixture of a generalized normal, a generalized logistic and a generalized lambda law."""

from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize.elementwise import find_root
from scipy.stats import genlogistic, gennorm, rv_continuous

from regimecast.stats.lambda_law import genlambda
from regimecast.stats.support import Support

_LEVELS = (np.arange(200) + 0.5) / 200
# Above -0.25 the lambda law has a finite kurtosis; heavier tails explode once log changes are compounded.
_LAMBDAS = np.r_[np.linspace(-0.24, 0.4, 33), np.linspace(0.5, 1, 6)]
_SHAPES = {
    gennorm: np.geomspace(0.5, 8, 97)[:, None],
    genlogistic: np.geomspace(1 / 16, 16, 97)[:, None],
    genlambda: np.array(list(product(_LAMBDAS, repeat=2))),
}


class Component(NamedTuple):
    family: rv_continuous
    parameters: np.ndarray
    """Shapes, location and scale, along the first axis."""


@dataclass(frozen=True, eq=False)
class Mixture:
    """One law, or one for each forecast step, cut to a support but with whole tails otherwise.

    Methods broadcast their argument against the steps, and `mixture[i]` is step i's own law.
    On whole numbers it is the law of the rounded value, and `pdf` gives each number's probability.
    """

    components: tuple[Component, ...]
    support: Support

    @classmethod
    def fit(cls, samples: np.ndarray, support: Support | None = None) -> Self:
        """Fit each family to the quantiles of samples of shape (n,) or (n, n_steps), by least squares."""
        quantiles = np.quantile(samples, _LEVELS, axis=0, method="hazen")
        centre = quantiles.mean(axis=0)
        least_scale = 1e-12 * np.where(centre == 0, 1, np.abs(centre))
        components = []
        for family, shapes in _SHAPES.items():
            means, norms, directions = _standard_quantiles(family)
            projections = directions @ (quantiles - centre)
            best = projections.argmax(axis=0)
            scale = np.maximum(projections.max(axis=0) / norms[best], least_scale)
            components.append(
                Component(family, np.array([*shapes[best].T, centre - scale * means[best], scale]))
            )
        return cls(tuple(components), support or Support())

    def __getitem__(self, step: int) -> Self:
        parts = tuple(Component(family, parameters[:, step]) for family, parameters in self.components)
        return type(self)(parts, self.support)

    def pdf(self, x: ArrayLike) -> np.ndarray:
        x = np.asarray(x, float)
        if self.support.whole:
            return (self.cdf(x) - self.cdf(x - 1)) * (x == x.round())
        low, high = self._edge_levels()
        return self._each("pdf", x).mean(axis=0) * (x == self.support.nearest(x)) / (high - low)

    def cdf(self, x: ArrayLike) -> np.ndarray:
        low, high = self._edge_levels()
        level = self._each("cdf", np.floor(x) + 0.5 if self.support.whole else x).mean(axis=0)
        return np.clip((level - low) / (high - low), 0, 1)

    def ppf(self, level: ArrayLike) -> np.ndarray:
        low, high = self._edge_levels()
        level = np.asarray(level, float)
        uncut = np.where((level >= 0) & (level <= 1), (1 - level) * low + level * high, np.nan)
        # The mixture's quantile lies among those of its components.
        quantiles = self._each("ppf", uncut)
        least, most = quantiles.min(axis=0), quantiles.max(axis=0)
        families, parameters = zip(*self.components, strict=True)
        cuts = np.cumsum([len(part) for part in parameters])[:-1]

        def excess(x: np.ndarray, target: np.ndarray, *flat: np.ndarray) -> np.ndarray:
            parts = zip(families, np.split(np.array(flat), cuts), strict=True)
            return np.mean([family.cdf(x, *part) for family, part in parts], axis=0) - target

        with np.errstate(all="ignore"):
            root = find_root(
                excess, (least, most), args=(uncut, *np.concatenate(parameters)), tolerances={"fatol": 1e-15}
            )
        return self.support.nearest(np.where(root.success, root.x, np.where(uncut < 0.5, least, most)))

    def rvs(self, size: int = 1, random_state: Any = None) -> np.ndarray:
        """Draw `size` values, for each step independently."""
        rng = np.random.default_rng(random_state)
        return self._draw(rng.random((size, *self.components[0].parameters.shape[1:])))

    def even_sample(self, size: int) -> np.ndarray:
        """Return `size` values for each step, in rising order, that stand for the law without noise."""
        levels = (np.arange(size) + 0.5) / size
        return np.sort(
            self._draw(np.multiply.outer(levels, np.ones_like(self.components[0].parameters[0]))), 0
        )

    def _draw(self, uniform: np.ndarray) -> np.ndarray:
        """Lay the components' allowed stretches end to end, and read off the values at uniform numbers."""
        low, high = (self._each("cdf", edge) for edge in self.support.edges)
        ends = (high - low).cumsum(axis=0)
        position, values = uniform * ends[-1], np.zeros(uniform.shape)
        chosen = sum(position > end for end in ends[:-1])
        for index, (family, parameters) in enumerate(self.components):
            mine = chosen == index
            arguments = np.broadcast_arrays(position - ends[index] + high[index], *parameters)
            level, *own = (argument[mine] for argument in arguments)
            values[mine] = family.ppf(level.clip(1e-12, 1 - 1e-12), *own)
        return self.support.nearest(values)

    def _edge_levels(self) -> list[np.ndarray]:
        return [self._each("cdf", edge).mean(axis=0) for edge in self.support.edges]

    def _each(self, method: str, x: ArrayLike) -> np.ndarray:
        with np.errstate(over="ignore"):
            return np.array(
                [getattr(family, method)(x, *parameters) for family, parameters in self.components]
            )


@cache
def _standard_quantiles(family: rv_continuous) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each candidate shape's quantiles as mean + norm * direction, so that one product fits them all."""
    table = family.ppf(_LEVELS, *_SHAPES[family].T[..., None])
    means = table.mean(axis=1)
    norms = np.linalg.norm(table - means[:, None], axis=1)
    return means, norms, (table - means[:, None]) / norms[:, None]
