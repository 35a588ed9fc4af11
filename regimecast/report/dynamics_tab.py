"""The Dynamics tab."""

from collections.abc import Iterator

from regimecast.evaluate.chronology import Chronology
from regimecast.markov.state_map import StateMap
from regimecast.refresh.analysis import Analysis
from regimecast.report import dynamics_figures as dynamics
from regimecast.report import map_figures as figures
from regimecast.report.blocks import Plot, Section, Table
from regimecast.report.map_view import MapView
from regimecast.report.wording import MISSING, percent
from regimecast.support.phrases import count, list_names

PROBLEMS = {
    "absent": "Never seen to move",
    "self-only": "Only ever stayed",
    "cyclic": "Part of a closed loop",
}


def dynamics_tab(analysis: Analysis, view: MapView, chronology: Chronology | None) -> Iterator[Section]:
    state_map, settings = analysis.state_map, analysis.settings
    source = "your own dates" if isinstance(settings.recession.dates, tuple) else "the NBER's dates"
    yield Section(
        "The path through time",
        [
            "Cells with close ids tend to be alike."
            + f" Grey bars are recessions, by {source}." * bool(chronology)
        ],
        [
            Plot([dynamics.states_over_time.spec(state_map, chronology, kind)], width="full")
            for kind in ("line", "scatter")
        ],
    )
    counts = state_map.transitions.counts
    yield Section(
        "Moves between cells",
        [
            f"In {percent(counts.trace() / max(counts.sum(), 1))} of {view.row_word}s the economy stayed in "
            f"its cell. The chances are plain frequencies from {count(int(counts.sum()), 'step')}, so most "
            "rest on a few cases."
        ],
        [
            Plot([dynamics.flow_map.spec(view)], "The larger the circle, the likelier a stay."),
            Plot(
                [dynamics.flow_map.spec(view, self_moves=False)],
                "The longer the arrow, the likelier the move. Stays are left out.",
            ),
            Plot([dynamics.transition_matrix.spec(state_map)]),
            _transition_table(state_map),
            Plot([dynamics.time_animation.spec(view)]),
            Plot([dynamics.state_animation.spec(view)]),
        ],
    )
    repair = state_map.repair(settings.msm.n_neighbours)
    blocks: list[Plot | Table] = [
        Plot([figures.dendrogram.spec(view)]),
        Plot([dynamics.cluster_map.spec(view, repair)]),
    ]
    problems = "There are no problem states: no cell would trap a simulated path."
    if repair.problems:
        remedy = (
            "Repair leads it out to nearby cells"
            if settings.msm.repair
            else "Repair is off, but would lead it to nearby cells"
        )
        problems = f"A problem state is a cell that would trap a simulated path. {remedy}."
        rows = [
            [
                str(one.cell),
                PROBLEMS[one.kind],
                list_names(
                    f"{cell} ({percent(weight)})"
                    for cell, weight in zip(one.neighbours, one.weights, strict=True)
                ),
            ]
            for one in repair.problems
        ]
        blocks.append(
            Table("Problem states", ["Cell", "Problem", "Neighbours, with their weights"], rows, n_text=3)
        )
    yield Section(
        "Regimes and problem states", [f"The regimes are Ward clusters of the cells. {problems}"], blocks
    )


def _transition_table(state_map: StateMap) -> Table:
    keys = ["current_state", "next_state"]
    moves = state_map.transitions.table().set_index(keys)
    leaving = (
        state_map.transitions.table(self_moves=False).set_index(keys)["probability"].reindex(moves.index)
    )
    rows = [
        [
            str(source),
            str(target),
            str(n),
            percent(chance),
            percent(total),
            MISSING if source == target else percent(away),
        ]
        for ((source, target), n, chance, total), away in zip(moves.itertuples(), leaving, strict=True)
    ]
    return Table(
        "Transition table",
        ["From", "To", "Count", "Chance", "Cumulative", "Without stays"],
        rows,
        n_text=2,
        width="half",
    )
