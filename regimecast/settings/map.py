"""Settings for the map and for the chain that moves on it."""

from pydantic import Field

from regimecast.settings.section import Section


class HVTSettings(Section):
    """The map of the economy's states."""

    n_cells: int | None = Field(None, ge=3, le=2000)
    """Cells on the map. Default: a quarter of the months, at most 200."""
    quant_error: float = Field(0.25, gt=0)
    """A cell with an error under this counts as well compressed."""
    n_regimes: int | None = Field(None, ge=2, le=20)
    """Ward clusters of the map. Default: chosen from the data."""


class MSMSettings(Section):
    """The Monte Carlo chain over cells."""

    repair: bool = True
    """Lead paths out of states that would trap them."""
    n_neighbours: int = Field(3, ge=1, le=50)
    """Cells that share the moves of a repaired state."""
