"""What every picture of a map needs: polygons, hover text and units, worked out once."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from regimecast.hvt.estimator import HVT
from regimecast.markov.state_map import StateMap
from regimecast.report import style
from regimecast.report.series import position_of
from regimecast.report.style import Spec
from regimecast.report.wording import Unit, regime_label, spells, unit_of
from regimecast.support.phrases import count, period_word

MOST_IDS = 260
"""With more cells than this, their ids would overlap, and show on hover only."""
MOST_SPELLS = 8
SURFACE_POINTS = 24


class MapView:
    """A bare HVT, or a StateMap, which adds months, regime names and real units."""

    def __init__(self, source: HVT | StateMap) -> None:
        self.state_map = source if isinstance(source, StateMap) else None
        self.hvt = source.hvt if isinstance(source, StateMap) else source
        self.cells = cells = self.hvt.cells_
        self.features = list(self.hvt.centroids_)
        self.points, self.regimes = cells[["x", "y"]].to_numpy(), cells["regime"].to_numpy()
        self.top = cells.index[cells["level"] == 1].to_numpy()
        self.leaves = cells.index.difference(cells["parent"]).to_numpy()
        self.row_word = period_word(self.state_map.panel) if self.state_map else "row"

    @staticmethod
    def of(source: "Mapped") -> "MapView":
        return source if isinstance(source, MapView) else MapView(source)

    @cached_property
    def titles(self) -> list[str]:
        return [self.state_map.panel.title(name) if self.state_map else str(name) for name in self.features]

    @cached_property
    def z_scores(self) -> np.ndarray:
        return self.hvt.z_scores().to_numpy()

    @cached_property
    def hover(self) -> np.ndarray:
        """Each cell's id, regime, size and months."""
        lines = [
            f"<b>Cell {cell}</b>{f' in cell {parent}' * (parent > 0)}, {count(n, self.row_word)}"
            f"<br>{style.wrapped(self.regime_label(regime))}"
            for cell, parent, n, regime in self.cells[["parent", "n", "regime"]].itertuples()
        ]
        if self.state_map:
            features = self.state_map.features
            for level in range(1, self.cells["level"].max() + 1):
                labels = self.hvt.predict(features, level)
                for cell in self.cells.index[self.cells["level"] == level]:
                    runs = spells(features.index[labels == cell])
                    runs[:-MOST_SPELLS] = ["…"] * (len(runs) > MOST_SPELLS)
                    lines[cell - 1] += "".join(f"<br>{run}" for run in runs)
        return np.array(lines, dtype=object)

    @cached_property
    def smoother(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A grid's x and y, and the (y, x, leaf) weights that spread the leaves' values over it."""
        points = self.points[self.leaves - 1]
        margin = 0.05 * (np.ptp(points, axis=0).max() or 1)
        x, y = np.linspace(points.min(0) - margin, points.max(0) + margin, SURFACE_POINTS).T
        squares = (x[:, None] - points[:, 0]) ** 2 + (y[:, None, None] - points[:, 1]) ** 2
        weights = (squares + margin**2) ** -3.0
        return x, y, weights / weights.sum(axis=-1, keepdims=True)

    def regime_label(self, regime: int) -> str:
        return regime_label(self.state_map, regime) if self.state_map else f"Regime {regime}"

    def values(self, feature: str | None) -> tuple[np.ndarray, str, Unit]:
        """Every cell's value of a feature, with its title and unit. None is the cell's size."""
        if feature is None:
            return self.cells["n"].to_numpy(), "Cell size", Unit(f"{self.row_word}s")
        column = position_of(feature, self.features)
        unit = unit_of(self.state_map.panel, feature) if self.state_map else Unit("")
        return unit.convert(self.hvt.centroids_.to_numpy()[:, column]), self.titles[column], unit

    def tiles(
        self, cells: Iterable[int], fill: str | None, edge: str = style.WHITE, width: float = 1
    ) -> Spec:
        """Some cells' polygons, as one trace."""
        x, y = np.concatenate([np.empty((0, 2)), *(self._rings[cell] for cell in cells)]).T
        filling: Spec = {"fill": "toself", "fillcolor": fill} if fill else {}
        return style.line(x, y, "", edge, width, hoverinfo="skip", showlegend=False, **filling)

    def regime_tiles(self, cells: np.ndarray, opacity: float, colours: Sequence[int] = ()) -> list[Spec]:
        """A trace for each regime. `colours` renumbers the regimes' colours."""
        regimes = self.regimes[cells - 1]
        return [
            self.tiles(
                cells[regimes == regime],
                style.tint(style.colour(colours[regime - 1] if colours else regime), opacity),
            )
            | {"name": style.wrapped(self.regime_label(regime)), "showlegend": True}
            for regime in np.unique(regimes).tolist()
        ]

    def parent_edges(self) -> list[Spec]:
        """The outlines of every level but the deepest, heavier towards the top."""
        levels = self.cells["level"]
        return [
            self.tiles(self.cells.index[levels == level], None, style.INK, 1.6 / level)
            for level in range(1, levels.max())
        ]

    def centroids(self, cells: np.ndarray, ids: bool = True, **more: Any) -> Spec:
        """Each cell's id, or a dot, at its centroid. This trace carries the hover text."""
        x, y = self.points[cells - 1].T
        trace = style.dots(x, y, "", {"size": 3, "color": style.MUTED}, showlegend=False)
        if ids and len(cells) <= MOST_IDS:
            size = 10 if len(cells) <= 120 else 8
            trace.update(mode="text", text=cells.astype(str), textfont={"size": size, "color": style.INK})
        return trace | {
            "hovertext": self.hover[cells - 1],
            "hovertemplate": "%{hovertext}<extra></extra>",
            **more,
        }

    def arrows(
        self,
        sources: np.ndarray,
        targets: np.ndarray,
        name: str,
        shade: str,
        width: float,
        lengths: Any = np.inf,
    ) -> Spec:
        """An arrow from each source cell to its target, or only so far towards it."""
        start = self.points[sources - 1]
        way = self.points[targets - 1] - start
        end = start + way * np.minimum(lengths / np.hypot(*way.T), 1)[:, None]
        gaps = np.full((len(sources), 2), np.nan)
        x, y = np.hstack([start, end, gaps]).reshape(-1, 2).T
        sizes = np.tile([0, 6 + 2 * width, 0], len(sources))
        head = {"symbol": "arrow", "angleref": "previous", "size": sizes, "opacity": 1, "line": {"width": 0}}
        trace = style.line(x, y, name, shade, width, hoverinfo="skip")
        return trace | {"mode": "lines+markers", "marker": head | {"color": shade}}

    def chart(self, title: str, traces: list[Spec], height: int = 520, **layout: Any) -> Spec:
        """A figure with equal scales and no axes. The nearest centroid answers a hover anywhere."""
        low, high = self._corners
        return style.chart(
            title,
            traces,
            height,
            hovermode="closest",
            hoverdistance=-1,
            xaxis={"visible": False, "range": [low[0], high[0]], "constrain": "domain"},
            yaxis={"visible": False, "range": [low[1], high[1]], "constrain": "domain", "scaleanchor": "x"},
            **layout,
        )

    @cached_property
    def _rings(self) -> dict[int, np.ndarray]:
        return {cell: np.vstack([ring, [np.nan, np.nan]]) for cell, ring in self.hvt.polygons().items()}

    @cached_property
    def _corners(self) -> tuple[list[float], list[float]]:
        corners = np.concatenate([self._rings[cell] for cell in self.top])
        return np.nanmin(corners, axis=0).tolist(), np.nanmax(corners, axis=0).tolist()


Mapped = HVT | StateMap | MapView
