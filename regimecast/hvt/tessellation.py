"""Voronoi polygons, each family of cells inside its parent's."""

import numpy as np
import pandas as pd
import shapely

MARGIN = 0.08
"""Room around the outermost cells, as a share of the map's longer side."""
FILL = 0.8
"""How far towards its parent's edge a family's outermost child lies."""


def tessellate(cells: pd.DataFrame) -> dict[int, shapely.Polygon]:
    """Each cell's polygon, from columns parent (0 at the top), x and y. Parents precede their children."""
    top = cells.loc[cells["parent"] == 0, ["x", "y"]].to_numpy()
    margin = MARGIN * np.ptp(top, axis=0).max() or 1
    polygons = {0: shapely.box(*top.min(axis=0) - margin, *top.max(axis=0) + margin)}
    points, ids = cells[["x", "y"]].to_numpy(), cells.index.to_numpy()
    for parent, family in cells.groupby("parent").indices.items():
        polygons.update(zip(ids[family].tolist(), _voronoi(points[family], polygons[parent]), strict=True))
    del polygons[0]
    return polygons


def fit_inside(layout: np.ndarray, polygon: shapely.Polygon) -> np.ndarray:
    """Move and shrink a centred layout into a convex polygon."""
    centre = shapely.get_coordinates(polygon.centroid)[0]
    corners = shapely.get_coordinates(shapely.orient_polygons(polygon)) - centre
    edges = np.diff(corners, axis=0)
    real = np.hypot(*edges.T) > 1e-9 * polygon.length
    outward = edges[real, ::-1] * [1, -1]
    reach = layout @ outward.T / (corners[:-1][real] * outward).sum(axis=1)
    return centre + layout * FILL / reach.max()


def _voronoi(points: np.ndarray, boundary: shapely.Polygon) -> list[shapely.Polygon]:
    if len(points) == 1:
        return [boundary]
    regions = shapely.voronoi_polygons(shapely.multipoints(points), extend_to=boundary, ordered=True)
    return list(shapely.intersection(shapely.get_parts(regions), boundary))
