"""Logs or levels, for a series with no units."""

import numpy as np
import pandas as pd
import pytest
from data_helpers import prepared, raw

from regimecast.prepare.scale import looks_like_a_rate, on_grid

SHORT_RATES = {"FEDFUNDS", "CP3Mx", "TB3MS", "TB6MS", "GS1"}


def monthly(values):
    return pd.Series(values, pd.period_range(end="2019-12", periods=len(values), freq="M"))


def chosen(values, **info):
    return prepared({"x": raw(monthly(np.asarray(values)), **info)}).latest.transforms["x"].name


def walk(rng, start, drift, noise, n=240):
    return start * np.exp(rng.normal(drift, noise, n).cumsum())


def policy(rng, mean, step, n=240):
    """Sets out on a run of moves now and then, mostly towards its mean."""
    rates, direction = [mean], 0
    for _ in range(n - 1):
        if rng.random() < 0.2:
            direction = (
                rng.choice([-1, 0, 1]) if abs(rates[-1] / mean - 1) < 0.3 else np.sign(mean - rates[-1])
            )
        rates.append(max(rates[-1] + direction * step * (rng.random() < 0.6), step))
    return np.round(rates, 2)


RATES = {
    "quarter points": lambda rng: policy(rng, 3, 0.25),
    "never near zero": lambda rng: policy(rng, 9, 0.25),
    "very high": lambda rng: policy(rng, 30, 1.5),
    "tenths": lambda rng: policy(rng, 2, 0.1),
    "as a fraction": lambda rng: policy(rng, 3, 0.25) / 100,
    "three years of rises": lambda rng: 2 + 0.25 * (rng.random(36) < 0.4).cumsum(),
    "lifting off": lambda rng: np.r_[rng.uniform(0.05, 0.12, 24), np.linspace(0.2, 4.3, 12)].round(2),
}
PRICES = {
    "an index": lambda rng: walk(rng, 100, 0.002, 0.01).round(1),
    "a flat, rounded index": lambda rng: walk(rng, 20, 0, 0.002).round(1),
    "an exchange rate": lambda rng: walk(rng, 1.2, 0, 0.025).round(2),
    "a falling currency": lambda rng: walk(rng, 0.6, 0.012, 0.03).round(4),
    "a broken peg": lambda rng: np.r_[np.full(230, 1.0), walk(rng, 1.9, 0, 0.02, 10)],
    "a cheap commodity": lambda rng: walk(rng, 4, 0, 0.04).round(2),
    "runaway prices, based on their end": lambda rng: (runaway := walk(rng, 1, 0.1, 0.03)) / runaway[-1],
    "a rebased index": lambda rng: walk(rng, 100, 0.003, 0.002) * np.r_[np.ones(237), [0.001] * 3],
    "a fare": lambda rng: np.repeat(1 + 0.25 * (rng.random(20) < 0.7).cumsum(), 12),
    "a count": lambda rng: rng.poisson(30, 240),
}


@pytest.mark.parametrize("kind", [*RATES, *PRICES])
def test_rates_stay_in_levels_and_prices_in_logs(kind):
    make, expected = (RATES[kind], "yoy_diff") if kind in RATES else (PRICES[kind], "yoy_log")
    assert {chosen(make(np.random.default_rng(seed))) for seed in range(10)} == {expected}


def test_units_and_codes_outrank_the_values():
    values = policy(np.random.default_rng(0), 3, 0.25)
    assert (chosen(values, units="Dollars"), chosen(values, code=5)) == ("yoy_log", "yoy_log")


def test_a_past_origin_is_judged_by_its_own_values():
    values = monthly(np.r_[walk(np.random.default_rng(0), 5, 0, 0.01, 100), [0.2] * 20])
    history = prepared({"x": values})
    assert [history.at(origin).transforms["x"].log for origin in values.index[99:101]] == [True, False]


@pytest.fixture(scope="module")
def fred_md(reference_dir):
    table = pd.read_csv(reference_dir / "data/fred-md/2026-02.csv", index_col=0)
    return table.iloc[0], table[1:].set_axis(pd.to_datetime(table.index[1:]).to_period("M"))


@pytest.mark.parametrize("end", ["2020-04", "2022-06"])
def test_the_funds_rate_just_cut_and_lifting_off(fred_md, end):
    assert chosen(fred_md[1].loc["1990":end, "FEDFUNDS"]) == "yoy_diff"


@pytest.mark.parametrize("start", ["1959", "1990", "2010"])
def test_fred_md_without_its_names(fred_md, start):
    codes, table = fred_md
    table = table[start:].loc[:, table[start:].min() > 0]
    kinds = prepared(table.set_axis(range(table.shape[1]), axis=1).add_prefix("x")).latest.transforms
    rates = {table.columns[int(name[1:])] for name, kind in kinds.items() if not kind.log}
    assert SHORT_RATES <= rates <= set(codes.index[codes <= 3])
    for name in rates:
        values = table[name].dropna().to_numpy()
        quoted = on_grid(values[:12], 0.01).all()
        answers = [looks_like_a_rate(values[:n], 12, quoted) for n in range(36, len(values), 3)]
        assert answers == sorted(answers)
