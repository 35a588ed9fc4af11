"""The Map tab."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from regimecast.hvt.projection import stress
from regimecast.hvt.stability import stability
from regimecast.markov.state_map import StateMap
from regimecast.report import map_figures as figures
from regimecast.report.blocks import Cell, Plot, Section, Table, series_label
from regimecast.report.map_view import MapView
from regimecast.report.wording import (
    MISSING,
    leading_first,
    number,
    percent,
    regime_label,
    spells,
    unit_of,
    when,
)


def map_tab(state_map: StateMap, view: MapView) -> Iterator[Section]:
    panel, word, latest = state_map.panel, view.row_word, state_map.states.iloc[-1]
    names = leading_first(panel, panel.series)
    yield Section(
        "The map",
        [
            f"The {len(state_map.states):,} {word}s since {when(state_map.states.index[0], full=True)} are "
            f"grouped into {len(view.top)} cells of similar {word}s. Cells that are alike lie near each "
            f"other, and neighbouring cells form regimes. {when(panel.origin, full=True)} is in cell "
            f"{latest['cell']}. Point at a cell to see its {word}s.",
            " ".join(state_map.notes),
        ],
        [Plot([figures.tessellation.spec(view)], width="full"), _regime_table(state_map, names[:4])],
    )
    labels = [series_label(panel, name) for name in names]
    notes = {
        figures.heat_map: "The 2% of cells at each extreme share the last colour.",
        figures.surface: "Smoothed between the cells. Drag to turn it.",
    }
    yield Section(
        "Each series on the map",
        ["Each cell is shaded by the series at its centroid, which is its typical state."],
        [
            Plot([draw.spec(view, name) for name in names], note, "half", "Series", labels)
            for draw, note in notes.items()
        ],
    )

    profiles = [figures.z_score_profile.spec(view, cell) for cell in view.top.tolist()]
    choices = [f"Cell {cell}{' (now)' * bool(cell == latest['cell'])}" for cell in view.top]
    note = f"Standard deviations from each series' mean, with lines at {figures.Z_LINE}."
    note += f" The {figures.MOST_BARS} most unusual series are shown." * (len(names) > figures.MOST_BARS)
    yield Section(
        "The cells",
        [],
        [
            Plot(profiles, note, "half", "Cell", choices, int(latest["cell"]) - 1),
            Plot([figures.line_view.spec(view)], "Cell ids follow this order when a map is first drawn."),
            _centroid_table(state_map, view, names),
        ],
    )
    yield _compression(state_map, view)
    yield _stability(state_map)


def _regime_table(state_map: StateMap, names: list[str]) -> Table:
    panel, regimes = state_map.panel, state_map.states["regime"]
    means = state_map.features[names].groupby(regimes).mean()
    units = [unit_of(panel, name) for name in names]
    rows = []
    for regime, *values in means.itertuples():
        runs = spells(regimes.index[regimes == regime])
        share = percent((regimes == regime).mean())
        rows.append(
            [
                regime_label(state_map, regime),
                runs[-1],
                share,
                str(len(runs)),
                *(unit.text(value) for unit, value in zip(units, values, strict=True)),
            ]
        )
    head: list[Cell] = [
        "Regime",
        "Latest spell",
        "Share of time",
        "Spells",
        *((panel.title(name), unit.label) for name, unit in zip(names, units, strict=True)),
    ]
    return Table(
        "The regimes, with the average of some series in each",
        head,
        rows,
        n_text=2,
        marked=[means.index.get_loc(regimes.iloc[-1])],
    )


def _centroid_table(state_map: StateMap, view: MapView, names: list[str]) -> Table:
    cells = view.cells
    head: list[Cell] = ["Cell", "Regime", f"{view.row_word.title()}s", "Error"]
    columns = [
        *(map(str, values) for values in (cells.index, cells["regime"], cells["n"])),
        map("{:.3f}".format, cells["quant_error"]),
    ]
    if cells["parent"].any():
        head.insert(1, "Parent")
        columns.insert(1, map(str, cells["parent"].astype(object).replace(0, MISSING)))
    for name in names:
        values, title, unit = view.values(name)
        head.append((title if len(names) <= figures.MOST_BARS else name, unit.label))
        columns.append(map(partial(unit.shown, suffix=False), values.tolist()))
    marked = [int(state_map.states["cell"].iloc[-1]) - 1]
    return Table("Centroids", head, list(zip(*columns, strict=True)), marked=marked)


def _compression(state_map: StateMap, view: MapView) -> Section:
    hvt, n_top = state_map.hvt, len(view.top)
    rows = [
        [str(level), str(n), str(under), percent(share)]
        for level, n, under, share in hvt.compression().itertuples()
    ]
    distortion = stress(hvt.sites_[:n_top], view.points[:n_top])
    n_single = int((view.cells["n"] == 1).sum())
    note = (
        f"Cells with a single {view.row_word}, and so no error: {n_single}. The layout's Sammon stress is "
        f"{number(distortion, 3)}, where 0 would keep every distance between cells."
    )
    measure = "furthest" if hvt.error_metric == "max" else "average"
    return Section(
        "Compression",
        [
            f"A cell's error is how far its {measure} {view.row_word} lies from the centroid. "
            f"{percent(state_map.compression)} of the cells are under the threshold of {hvt.quant_error:g}."
        ],
        [
            Plot([figures.heat_map.spec(view)]),
            Plot([figures.cell_errors.spec(view)]),
            Table("Compression summary", ["Level", "Cells", "Under the threshold", "Share"], rows, note),
        ],
    )


def _stability(state_map: StateMap) -> Section:
    found = stability(state_map.hvt, state_map.features)
    others = found.table.drop(found.n_cells)
    rows = [
        [str(n_cells), *(number(value, 2) for value in values)]
        for n_cells, *values in found.table[["cells", "regimes", "layout"]].itertuples()
    ]
    text = (
        "The map redrawn with up to three cells fewer and more, and turned to match. On a scale where 1 is "
        f"identical, the cells agree at {number(found.agreement, 2)} and the regimes at "
        f"{number(others['regimes'].mean(), 2)}."
    )
    text += " The regimes' borders are soft, so read them loosely." * bool(others["regimes"].mean() < 0.7)
    note = "Cells and regimes: adjusted Rand index of the grouping. Layout: shared variance of the places."
    marked = np.flatnonzero(found.table.index == found.n_cells).tolist()
    return Section(
        "Stability",
        [text],
        [
            *(Plot([figures.stability_map.spec(found, n_cells)], width="small") for n_cells in found.maps),
            Table(
                "Agreement with the chosen map",
                ["Cells on the map", "Cells", "Regimes", "Layout"],
                rows,
                note,
                marked=marked,
                width="half",
            ),
        ],
    )
