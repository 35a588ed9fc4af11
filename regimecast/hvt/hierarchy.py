"""The tree of cells: growing it, and walking down it."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.hvt.projection import project
from regimecast.hvt.quantize import Quantizer, Seed
from regimecast.hvt.space import members_of, nearest

FEWEST_CHILDREN = 3
EXHAUSTIVE = 1000
"""For up to this many rows, the search for the fewest cells tries every count."""


def describe(
    rows: np.ndarray, sites: np.ndarray, layout: np.ndarray, quantizer: Quantizer, parent: int, level: int
) -> tuple[dict[str, np.ndarray], list[np.ndarray]]:
    """Return the columns of one family of cells, and each cell's rows."""
    labels, errors, radii = quantizer.measure(rows, sites)
    columns = {
        "level": np.full(len(sites), level),
        "parent": np.full(len(sites), parent),
        "n": np.bincount(labels, minlength=len(sites)),
        "quant_error": errors,
        "radius": radii,
        "x": layout[:, 0],
        "y": layout[:, 1],
    }
    return columns, members_of(labels, len(sites))


def grow(
    rows: np.ndarray,
    top_sites: np.ndarray,
    top_layout: np.ndarray,
    quantizer: Quantizer,
    depth: int,
    threshold: float,
    rng: np.random.RandomState,
) -> tuple[pd.DataFrame, np.ndarray, list[np.ndarray]]:
    """Split the cells over the threshold, level by level.

    Returns the table of cells (ids from 1, a level at a time), their sites and the rows of each.
    """
    family, members = describe(rows, top_sites, top_layout, quantizer, parent=0, level=1)
    families, sites, cells = [family], [top_sites], _table([family])
    for level in range(2, depth + 1):
        from regimecast.hvt.tessellation import fit_inside, tessellate

        too_wide = (cells["quant_error"] > threshold) & (cells["n"] > FEWEST_CHILDREN)
        parents = cells.index[too_wide & (cells["level"] == level - 1)]
        if parents.empty:
            break
        polygons = tessellate(cells)
        for parent in parents:
            own = members[parent - 1]
            children = _split(rows[own], quantizer, threshold, max(len(top_sites), 2), rng)
            if len(children) == 1:
                continue
            layout = fit_inside(project(children), polygons[parent])
            order = np.argsort(layout[:, 0])
            family, parts = describe(rows[own], children[order], layout[order], quantizer, parent, level)
            families.append(family)
            sites.append(children[order])
            members.extend(own[part] for part in parts)
        cells = _table(families)
    return cells, np.vstack(sites), members


def descend(rows: np.ndarray, sites: np.ndarray, cells: pd.DataFrame, level: int, norm: str) -> np.ndarray:
    """Position of each row's cell: the nearest at the top, then its nearest child, down to `level`."""
    parents, levels = cells["parent"].to_numpy() - 1, cells["level"].to_numpy()
    labels = nearest(rows, sites[levels == 1], norm)
    for below in range(2, min(level, levels.max()) + 1):
        members = members_of(labels, len(sites))
        for parent in np.unique(parents[levels == below]):
            first, end = np.searchsorted(parents, [parent, parent + 1])
            labels[members[parent]] = first + nearest(rows[members[parent]], sites[first:end], norm)
    return labels


def top_cells(cells: pd.DataFrame) -> np.ndarray:
    """The id of each cell's first-level ancestor."""
    top, parents = cells.index.to_numpy(), cells["parent"].to_numpy()
    for _ in range(cells["level"].max() - 1):
        top = np.where(parents[top - 1] > 0, parents[top - 1], top)
    return top


def fewest_cells(
    rows: np.ndarray,
    counts: range,
    quantizer: Quantizer,
    threshold: float,
    share: float,
    seed: Seed,
) -> int:
    """The lowest of `counts` at which this share of the cells has an error under the threshold."""
    fit = quantizer.fitter(rows, seed)

    @cache
    def is_enough(n_cells: int) -> bool:
        return bool(np.mean(quantizer.measure(rows, fit(n_cells))[1] < threshold) >= share)

    if len(rows) <= EXHAUSTIVE:
        return next(filter(is_enough, counts), counts[-1])
    if not is_enough(found := _bisect(counts[0], counts[-1], is_enough)):
        raise RegimecastError(
            f"Even with {found} cells, fewer than {share:.0%} are under {threshold}. "
            "Raise quant_error, or lower min_compression."
        )
    return found


def _bisect(low: int, high: int, is_enough: Callable[[int], bool]) -> int:
    """A count that is enough while one fewer is not, by doubling and then bisection; `high` if none is."""
    top = min(low, high)
    while top < high and not is_enough(top):
        low, top = top + 1, min(2 * top, high)
    return top if low > top else low + bisect_left(range(low, top), True, key=is_enough)


def _split(
    rows: np.ndarray, quantizer: Quantizer, threshold: float, most: int, rng: np.random.RandomState
) -> np.ndarray:
    fit = cache(quantizer.fitter(rows, rng))

    def is_enough(n_children: int) -> bool:
        return quantizer.measure(rows, fit(n_children))[1].max() <= threshold

    most = min(most, len(rows) - 1)
    return fit(_bisect(FEWEST_CHILDREN, most, is_enough) if is_enough(most) else most)


def _table(families: list[dict[str, np.ndarray]]) -> pd.DataFrame:
    columns = {name: np.concatenate([family[name] for family in families]) for name in families[0]}
    return pd.DataFrame(columns, pd.RangeIndex(1, len(columns["n"]) + 1, name="cell"))
