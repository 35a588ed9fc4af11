"""R's map of the article's panel, rebuilt from its centroids."""

import pandas as pd

from regimecast.hvt.estimator import HVT


def read_reference(reference_dir, name):
    return pd.read_csv(reference_dir / "reference/hvt" / f"{name}.csv", index_col=0)


def article_table(reference_dir):
    table = read_reference(reference_dir, "transformed")
    return table.set_axis(pd.PeriodIndex(table.index, freq="M"))


def r_map(reference_dir, own_layout=False):
    table, cells = article_table(reference_dir), read_reference(reference_dir, "cells")
    centroids = cells[table.columns] * table.std() + table.mean()
    layout = None if own_layout else cells[["x", "y"]]
    return HVT(n_regimes=6, anomaly_threshold=0.2).fit_centroids(table, centroids, layout)
