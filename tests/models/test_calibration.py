"""The calibrations: which one applies, and that their fit sees no later outcome."""

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from synthetic import synthetic_levels, synthetic_panel

from regimecast.models.economy.calibration import Calibration, Dials, calibration_for, shipped
from regimecast.models.economy.dynamics import REGRESSORS, find_peers
from regimecast.models.economy.economy import Economy
from regimecast.models.economy.fit import search, weights
from regimecast.models.economy.fit.cases import Archive, Case
from regimecast.models.economy.signals import TRAITS
from regimecast.stats.proper_scores import pinball


def write_fred_md(path, levels):
    rows = levels.set_axis(levels.index.strftime("%m/01/%Y")).to_csv(index_label="sasdate").splitlines()
    path.write_text("\n".join([rows[0], "Transform:" + ",5" * levels.shape[1], *rows[1:]]))
    return path


def test_a_forecast_uses_the_newest_calibration_that_saw_nothing_after_its_origin():
    ends = [pd.Period(one.last_outcome, "M") for one in shipped().calibrations]
    assert ends == sorted(ends)
    for before, end in zip([None, *map(str, ends)], ends, strict=False):
        assert calibration_for(end).last_outcome == str(end)
        assert calibration_for(end - 1).last_outcome == before
    assert calibration_for(ends[2].asfreq("Q")).last_outcome == str(ends[2])
    assert calibration_for(ends[0] - 1) == Calibration()


def test_every_calibration_names_just_the_terms_that_the_model_has():
    terms = Economy.fit(synthetic_panel(), Calibration()).terms(12)
    for one in shipped().calibrations:
        assert one.dials.model_fields_set == set(Dials.model_fields)
        assert {name: set(row) for name, row in one.slopes.items()} == {
            name: {*TRAITS, "variance"} for name in REGRESSORS
        }
        for part in weights.PARTS:
            assert getattr(one, part).keys() == getattr(terms, part).keys()


def test_a_calibration_owes_nothing_to_later_data(tmp_path):
    levels, last = synthetic_levels(90, 5), pd.Period("2017-12", "M")
    later, earlier = levels.copy(), levels.copy()
    later.loc[last + 1 :] *= -3
    earlier.loc[last] *= 1.5
    with parallel_config("sequential"):
        honest, same, other = (
            search.calibrate(write_fred_md(tmp_path / f"{number}.csv", table), last)
            for number, table in enumerate((levels, later, earlier))
        )
    assert honest == same != other


def test_the_shipped_weights_are_those_that_the_fit_gives_today(reference_dir):
    """Fails when the model's code changes and the calibrations are not made again."""
    first, archive = shipped().calibrations[0], Archive.read(reference_dir / "data/fred-md/2026-02.csv")
    origins = archive.origins(pd.Period(first.last_outcome, "M"))
    rows = weights.Rows.of(search.cases(archive, origins), first)
    stored = np.array([list(getattr(first, part)[name].values()) for part, name in rows.names])
    assert_allclose(weights.best_weights(rows, search.importance(rows)), stored, atol=0.05)


@pytest.fixture(scope="module")
def case():
    panel = synthetic_panel()
    working = panel.working.to_numpy()
    return Case(panel.until(panel.origin - 12), (working[-12:] - working[-13]).T)


def test_the_fit_scores_the_law_that_the_paths_follow(case):
    calibration = shipped().calibrations[-1]
    rows = weights.Rows.of([case], calibration)
    stored = np.array([list(getattr(calibration, part)[name].values()) for part, name in rows.names])
    paths = Economy.fit(case.panel, calibration).simulate(12, 20_000, np.random.default_rng(0), -1)
    steps = weights.MONTHS_AHEAD
    quantiles = np.quantile(paths[steps] - paths[0], weights.LEVELS, axis=-1).T
    losses = 2 * pinball(quantiles, case.changes[:, steps - 1], weights.LEVELS).mean(axis=-1)
    assert_allclose(rows.losses(stored), losses.ravel(), rtol=0.1)


def test_the_gradient_is_that_of_finite_differences(case):
    rows = weights.Rows.of([case], Calibration())
    designs, importance = [rows.columns(part) for part in weights.PARTS], 1 / rows.error
    point = np.random.default_rng(0).normal(0, 0.1, rows.terms[0].size)
    numeric = approx_fprime(point, lambda at: importance @ weights._loss(rows, designs, at, importance)[0])
    assert_allclose(weights._loss(rows, designs, point, importance)[1], numeric, atol=1e-4)


def test_peers_are_each_series_ridge_regression_on_the_others():
    dials = Dials()
    signals = Economy.fit(synthetic_panel(), Calibration()).signals
    steps = signals.excess * np.sqrt(signals.recency / (signals.noise[:, :-1] ** 2).mean(axis=0))
    size = np.linalg.norm(steps, axis=1)
    first, others = steps[0] / size[0], steps[1:] / size[1:, None]
    ridge = dials.peer_ridge * (4 / signals.recency.sum()) ** 0.5
    slopes = np.linalg.solve(others @ others.T + ridge * np.eye(3), others @ first)
    explained = 1 - np.sum((first - slopes @ others) ** 2)
    lead = find_peers(signals, dials).lead(np.eye(4))[0]
    assert_allclose(lead, [-explained, *slopes * size[0] / size[1:]], rtol=1e-5)
