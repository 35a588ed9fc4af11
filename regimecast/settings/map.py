"""Settings for the map and for the chain that moves on it."""

from typing import Literal

from pydantic import Field

from regimecast.settings.section import Section


class HVTSettings(Section):
    """The map of the economy's states."""

    n_cells: int | None = Field(default=None, ge=3, le=2000)
    """Cells on the map. Default: a quarter of the months, at most 200."""
    depth: int = Field(default=1, ge=1, le=10)
    """Levels of cells. Deeper levels refine the picture; states and forecasts use the first."""
    quant_error: float = Field(default=0.25, gt=0)
    """A cell with an error under this counts as well compressed."""
    min_compression: float | None = Field(default=None, gt=0, le=1)
    """Without n_cells, use the fewest cells of which this share is under quant_error."""
    method: Literal["kmeans", "kmedians", "kmedoids"] = "kmeans"
    """Whether a centroid is the mean, the median or the most central of its months."""
    distance: Literal["l1", "l2"] = "l1"
    """How a month's error from its centroid is measured."""
    error_metric: Literal["max", "mean"] = "max"
    """How the errors of a cell's months become the cell's error."""
    projection: Literal["sammon", "tsne", "umap"] = "sammon"
    """How the cells are laid out in two dimensions."""
    n_factors: int | None = Field(default=None, ge=1)
    """Map this many principal components in place of the series."""
    n_regimes: int | None = Field(default=None, ge=2, le=20)
    """Ward clusters of the map. Default: chosen from the data."""
    anomaly_threshold: float | None = Field(default=None, gt=0)
    """Flag months with at least this error. Default: the 1% of months that are least like any other."""


class MSMSettings(Section):
    """The Monte Carlo chain over cells."""

    repair: bool = True
    """Lead paths out of states that would trap them."""
    n_neighbours: int = Field(default=3, ge=1, le=50)
    """Cells to which a repaired state can move."""
