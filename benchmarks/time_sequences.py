"""hmix, VLMC and COVLMC: on R's inputs against their targets, and on inputs ten times as long."""

from functools import partial

import numpy as np
import pandas as pd
from case import Case, Work, reference_file, with_tenfold

from regimecast.markov.variable_length.covlmc import COVLMC
from regimecast.markov.variable_length.vlmc import VLMC
from regimecast.models.registry import make_forecaster, make_regime_model
from regimecast.panel import Panel
from regimecast.stats.hidden_mixture import HiddenMixture


def walks(n_rows: int, n_columns: int) -> np.ndarray:
    steps = np.random.default_rng(0).standard_t(4, (n_rows, n_columns))
    return 100 * np.exp(0.01 * steps.cumsum(axis=0))


def runs(n: int, n_states: int) -> np.ndarray:
    """Persistent symbols, whose context tree is deep."""
    rng = np.random.default_rng(0)
    return np.repeat(rng.integers(n_states, size=n), rng.integers(1, 12, n))[:n]


def monthly_panel(n_months: int, n_series: int) -> Panel:
    index = pd.period_range(end="2024-12", periods=n_months, freq="M")
    return Panel.from_levels(pd.DataFrame(walks(n_months, n_series), index).add_prefix("s"))


def hmix_amzn() -> Work:
    prices = pd.read_csv(reference_file("reference/hmix/dummy_set.csv"))["AMZN.Close"]
    return lambda: (HiddenMixture(7).backtest(prices, n_tests=5), HiddenMixture(7).fit(prices))


def hmix_long() -> Work:
    prices = walks(19_250, 1)[:, 0]
    return lambda: (HiddenMixture(7).backtest(prices, n_tests=5), HiddenMixture(7).fit(prices))


def hmix_forecaster(n_series: int) -> Work:
    panel = monthly_panel(336, n_series)
    return lambda: make_forecaster("hmix").fit(panel).forecast(12, 1000, np.random.default_rng(0))


def vlmc_reference() -> Work:
    return partial(VLMC().fit, pd.read_csv(reference_file("reference/mixvlmc/long_sequence.csv"))["state"])


def vlmc_metrics(n_states: int) -> Work:
    symbols = runs(100_000, n_states)
    return partial(VLMC(max_depth=1).fit(symbols).metrics, symbols)


def covlmc_cac() -> Work:
    prices = pd.read_csv(reference_file("reference/mixvlmc/eu_stock_markets.csv"))
    change = prices.pop("CAC").pct_change()[1:]
    moves = np.digitize(change, [-0.005, 0.005])
    return partial(COVLMC("aic").fit, moves, prices[1:])


def covlmc_long() -> Work:
    return partial(COVLMC("aic").fit, np.random.default_rng(1).integers(3, size=18_590), walks(18_590, 3))


def regime_model(name: str, n_months: int) -> Work:
    panel = monthly_panel(n_months, 10)
    regimes = pd.Series(runs(n_months, 6) + 1, panel.levels.index)
    return lambda: make_regime_model(name).fit(regimes, 6, panel).probabilities(12, np.random.default_rng(0))


CASES = [
    Case("hmix, AMZN, 5 tests and a final fit", hmix_amzn, seconds=2),
    Case("hmix, 19,250 prices, 5 tests and a final fit", hmix_long),
    Case("hmix forecaster, 10 series", partial(hmix_forecaster, 10)),
    Case("hmix forecaster, 100 series", partial(hmix_forecaster, 100)),
    Case("VLMC tuning, 100,000 symbols", vlmc_reference, seconds=3),
    Case("VLMC tuning, 1,000,000 persistent symbols", lambda: partial(VLMC().fit, runs(1_000_000, 4))),
    *with_tenfold(
        Case("VLMC metrics, 100,000 symbols of 10 states", partial(vlmc_metrics, 10)),
        states=partial(vlmc_metrics, 100),
    ),
    Case("COVLMC tuning, CAC", covlmc_cac, seconds=1.6),
    Case("COVLMC tuning, 18,590 symbols", covlmc_long),
    *(
        Case(f"{name} of the regimes, {n_months:,} months", partial(regime_model, name, n_months))
        for name in ("vlmc", "covlmc")
        for n_months in (336, 3360)
    ),
]
