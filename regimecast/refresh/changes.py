"""Why the forecast moved since the last refresh."""

from dataclasses import asdict, astuple, dataclass, replace

import numpy as np
import pandas as pd

from regimecast.forecast import Forecast
from regimecast.models.forecaster import Forecaster
from regimecast.models.registry import PUBLISHED, make_forecaster
from regimecast.models.run import draw
from regimecast.panel import Panel
from regimecast.panel.readings import Readings
from regimecast.prepare.history import History
from regimecast.refresh.publications import Publication
from regimecast.sources.compare import compare
from regimecast.sources.observations import Observations


@dataclass(frozen=True, eq=False)
class Changes:
    """The move from one published forecast to the next.

    Attributes
    ----------
    moves : DataFrame
        For each `series` and `date` in both forecasts, the medians `previous` and `current` on the
        transformed scale, and the three parts that add up to their difference: `revisions`,
        `new_observations` and `refitting`. Changed settings or code count as refitting.
    new_values, revised_values : DataFrame
        The comparison of the two snapshots.
    """

    previous: Publication
    previous_origin: pd.Period
    moves: pd.DataFrame
    new_values: pd.DataFrame
    revised_values: pd.DataFrame


def explain_changes(
    previous: Publication, old_observations: Observations, history: History, current: Forecast
) -> Changes:
    """Feed last month's model first the revisions, then the new months; what remains is due to refitting.

    After a new release, today's code stands in for that model. Only differences of its medians are used,
    so its gap to the published ones falls under refitting.
    """
    old, new = History(old_observations, previous.settings).latest, history.latest
    rows = previous.rows_for(new).query("model == @PUBLISHED and scale == 'transformed'")
    # The release that published them may have chosen other transforms for the same data.
    published = dict(zip(rows["series"], rows["transform"], strict=True))
    comparable = [
        name
        for name in current.series
        if name in old.targets
        and published.get(name) == old.transforms[name].name == new.transforms[name].name
        and old.per_year == new.per_year
    ]
    moves = pd.concat(
        {"previous": _medians(rows), "current": _medians(current.to_frame())}, axis=1, join="inner"
    )
    moves = moves[moves.index.isin(comparable, level="series")]

    if len(moves):
        model = make_forecaster(PUBLISHED, previous.settings).fit(old)
        revised, extended = _with_values_of(old, new, extend=False), _with_values_of(old, new, extend=True)
        before = _medians_from(model, old)
        after_revisions = _medians_from(model.updated(revised), revised)
        moves["revisions"] = after_revisions - before
        moves["new_observations"] = _medians_from(model.updated(extended), extended) - after_revisions
    moves = moves.reindex(columns=["previous", "current", "revisions", "new_observations"]).fillna(0)
    moves["refitting"] = moves["current"] - moves["previous"] - moves["revisions"] - moves["new_observations"]
    difference = compare(old_observations, history.observations)
    return Changes(previous, old.origin, moves.reset_index(), difference.new, difference.revisions)


def _medians(rows: pd.DataFrame) -> pd.Series:
    return rows.set_index(["series", "date"])["q50"]


def _medians_from(model: Forecaster, panel: Panel) -> pd.Series:
    return _medians(draw(PUBLISHED, model, panel).to_frame())


def _with_values_of(old: Panel, new: Panel, extend: bool) -> Panel:
    """The old panel with the new one's values: only where it had observations, or onwards too."""
    index = pd.period_range(old.levels.index[0], max(old.origin, new.origin) if extend else old.origin)
    levels, observed = old.levels.reindex(index), old.observed.reindex(index, fill_value=False)
    fresh = new.levels.reindex(index=index, columns=levels.columns)
    usable = fresh.notna() & ((fresh > 0) | ~old.logged) & levels.notna().cummax()
    if extend:
        seen = new.observed.reindex(index=index, columns=levels.columns, fill_value=False)
        readings = {name: _moved_readings(name, new, index) for name in old.readings}
        return replace(
            old, levels=levels.mask(usable, fresh), observed=observed | (usable & seen), readings=readings
        )
    revised = replace(old, levels=levels.mask(usable & levels.notna(), fresh))
    return replace(revised, readings={name: _revised_readings(name, old, revised) for name in old.readings})


def _moved_readings(name: str, panel: Panel, index: pd.PeriodIndex) -> Readings:
    """A series' readings on another calendar; NaN where the panel has none."""
    own = pd.period_range(panel.levels.index[0], panel.origin + 1)
    columns = asdict(panel.readings[name]) if name in panel.readings else {}
    table = pd.DataFrame(columns, own, ["latest", "so_far"], float)
    return Readings(*table.reindex(pd.period_range(index[0], index[-1] + 1)).to_numpy().T)


def _revised_readings(name: str, old: Panel, revised: Panel) -> Readings:
    """The old readings, moved with the month before each, so that a new base does not look like news."""
    shift = np.append(0, (revised.working[name] - old.working[name]).fillna(0))
    both = np.array(astuple(old.readings[name]))
    return Readings(*(both * np.exp(shift) if old.transforms[name].log else both + shift))
