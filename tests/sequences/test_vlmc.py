from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from regimecast.errors import RegimecastError
from regimecast.markov.variable_length.sequence_metrics import SequenceMetrics
from regimecast.markov.variable_length.vlmc import VLMC

pytestmark = pytest.mark.filterwarnings("error")
KINDS = ("truncated", "specific", "extended")


def with_memory(n, seed=0):
    """The chance of a 1 is 0.1 after 0, 0.9 after 01 and 0.4 after 11."""
    symbols = [0, 0]
    for uniform in np.random.default_rng(seed).random(n - 2):
        symbols.append(int(uniform < (0.1 if symbols[-1] == 0 else 0.4 if symbols[-2] else 0.9)))
    return symbols


def with_gaps(seed, n=150):
    rng = np.random.default_rng(seed)
    symbols = np.repeat(rng.integers(2 + seed % 3, size=n), rng.integers(1, 4, n))[:n].tolist()
    return [None if seed % 2 and rng.random() < 0.05 else symbol for symbol in symbols]


def brute_force(symbols, cutoff):
    """One-step probabilities from a dictionary of every context."""
    states, counts = sorted(set(symbols) - {None}), defaultdict(Counter)
    for row, symbol in enumerate(symbols):
        for start in range(row, -1, -1):
            if symbol is None or None in symbols[start:row]:
                break
            counts[tuple(symbols[start:row])][symbol] += 1

    def share(context, state):
        return counts[context][state] / counts[context].total()

    kept = {()}
    for context, seen in list(counts.items()):
        statistic = sum(n * np.log(share(context, s) / share(context[1:], s)) for s, n in seen.items())
        if seen.total() >= 2 and statistic >= cutoff:
            kept |= {context[start:] for start in range(len(context))}
    deepest = [
        next(past for start in range(row + 1) if (past := tuple(symbols[start:row])) in kept)
        for row in range(len(symbols) + 1)
    ]
    return [[share(context, state) for state in states] for context in deepest]


@pytest.mark.parametrize("seed", range(6))
def test_probabilities_equal_brute_force(seed):
    symbols = with_gaps(seed)
    model = VLMC(None, cutoff=1.1).fit(symbols)
    assert model.depth_ > 1
    assert_allclose(model.predict_proba(symbols, include_next=True), brute_force(symbols, 1.1))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["specific", "extended"])
def test_each_row_of_the_path_describes_the_tree_pruned_there(seed, kind):
    symbols = with_gaps(seed)
    for row in VLMC("aic", likelihood=kind).fit(symbols).tuning_.itertuples():
        pruned = VLMC(None, cutoff=row.cutoff).fit(symbols)
        assert (pruned.depth_, pruned.n_contexts_) == (row.depth, row.n_contexts)
        expected = (row.log_likelihood, row.n_parameters, row.n_observations)
        assert pruned.log_likelihood(symbols, kind=kind) == pytest.approx(expected)


def test_bic_finds_the_true_tree_and_draws_it():
    model = VLMC().fit(with_memory(5000))
    assert list(model.contexts().index) == [(0,), (0, 1), (1, 1)]
    assert_allclose(model.predict_proba([0, 1, 1], include_next=True)[1:, 1], [0.1, 0.9, 0.4], atol=0.04)
    branches = [line.split(" (")[0] for line in model.draw().splitlines()[1:]]
    assert branches == ["*", "|-- 0", "`-- 1", "    |-- 0", "    `-- 1"]


def test_simulation_follows_the_chain_from_its_history():
    model = VLMC().fit(with_memory(2000))
    after = {past: model.predict_proba(past, include_next=True)[-1] for past in np.ndindex(2, 2)}
    pairs, exact = {(0, 1): 1.0}, []
    for _ in range(5):
        moved = Counter()
        for past, chance in pairs.items():
            for symbol in (0, 1):
                moved[past[1], symbol] += chance * after[past][symbol]
        pairs = moved
        exact.append(pairs[0, 1] + pairs[1, 1])
    options = {"history": [1, 1, 0, 1], "n_paths": 20_000, "random_state": 0}
    assert_allclose(model.simulate(5, **options).mean(axis=0), exact, atol=0.015)
    assert_allclose(model.forecast_proba(5, **options)[:, 1], exact, atol=0.01)
    assert_array_equal(model.simulate(9, random_state=1), model.simulate(9, random_state=1))


def test_a_row_never_sees_its_own_symbol_or_later_ones():
    symbols = with_memory(300)
    model, flipped = VLMC().fit(symbols), symbols[:100] + [1 - symbol for symbol in symbols[100:]]
    assert model.predict_proba(symbols).shape == (300, 2)
    assert_array_equal(model.predict_proba(symbols)[:101], model.predict_proba(flipped)[:101])


def test_the_first_symbol_is_predicted_from_no_past():
    assert_allclose(VLMC().fit("aab" * 20).predict_proba([], include_next=True), [[2 / 3, 1 / 3]])


def test_an_impossible_symbol_has_no_likelihood_unless_smoothed():
    assert VLMC().fit("ab" * 20).log_likelihood("abb").value == -np.inf
    smoothed = VLMC(smoothing=1).fit("ab" * 20)
    assert smoothed.predict_proba("a", include_next=True)[1] == pytest.approx([0.5 / 21, 20.5 / 21])


def test_min_depth_keeps_contexts_that_pruning_would_drop():
    noise = np.random.default_rng(0).integers(3, size=300)
    assert (VLMC().fit(noise).depth_, VLMC(min_depth=1).fit(noise).n_contexts_) == (0, 3)


def test_a_categorical_sets_the_states_and_their_order():
    model = clone(VLMC("BIC")).fit(pd.Categorical(["up", "down"] * 9, ["up", "flat", "down"]))
    assert model.classes_.tolist() == ["up", "flat", "down"]
    assert model.predict(["up", "down"], include_next=True).tolist() == ["up", "down", "up"]


@pytest.mark.parametrize("symbols", [["a"], np.ones((500, 1)), [True, False], [1.5, np.nan, 1.5]])
def test_degenerate_sequences_fit(symbols):
    model = VLMC().fit(symbols)
    assert model.n_contexts_ == 1
    assert_allclose(model.predict_proba(symbols).sum(axis=1), 1)
    assert model.metrics(symbols).accuracy >= 0.5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: VLMC().fit([]), "no symbols"),
        (lambda: VLMC().fit(pd.Series(1, pd.date_range("2000", periods=3)[::-1])), "newest first"),
        (lambda: VLMC().fit(np.zeros((5, 2))), "one sequence"),
        (lambda: VLMC().fit(np.arange(300) / 7), "300 distinct"),
        (lambda: VLMC("bicc").fit("ab"), "Did you mean bic"),
        (lambda: VLMC(cutoff=2).fit("ab"), "criterion=None"),
        (lambda: VLMC(max_depth=-1).fit("ab"), "max_depth"),
        (lambda: VLMC(alpha=5).fit("ab"), "alpha"),
        (lambda: VLMC().fit("ab").predict("abc"), "'c' is not one of the states"),
        (lambda: VLMC().fit("ab").predict("ab", [1, 2]), "Use COVLMC"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(RegimecastError, match=message):
        call()


def test_metrics_by_hand():
    chances = np.array([0.1, 0.6, 0.6, 1.0])
    metrics = SequenceMetrics.of(np.array([0, 0, 1, 1]), np.c_[1 - chances, chances], np.array(["a", "b"]))
    assert metrics.confusion.to_numpy().tolist() == [[1, 0], [1, 2]]
    assert (metrics.accuracy, metrics.auc) == (0.75, 0.875)
    assert np.trapezoid(metrics.roc["true_positive_rate"], metrics.roc["false_positive_rate"]) == 0.875
    assert metrics.entropy[2:] == pytest.approx([0.6730117, 0])


def test_the_area_for_several_states_is_hand_and_tills():
    rng = np.random.default_rng(0)
    chances = rng.multinomial(8, [0.2, 0.3, 0.1, 0.4], 300) / 8
    codes = rng.multinomial(1, chances).argmax(axis=1)
    expected = roc_auc_score(codes, chances, multi_class="ovo")
    # A fifth state, which never occurs, is in no pair.
    found = SequenceMetrics.of(codes, np.pad(chances, [(0, 0), (0, 1)]), np.arange(5))
    assert found.auc == pytest.approx(expected)


def test_rounding_noise_is_no_skill():
    codes = np.arange(30) % 3
    assert SequenceMetrics.of(codes, 1 / 3 + 1e-15 * np.eye(3)[codes], np.arange(3)).auc == 0.5


@pytest.fixture
def sunspots(reference_dir):
    counts = pd.read_csv(reference_dir / "reference/mixvlmc/sunspot_year.csv")["sunspots"]
    return np.where(counts >= counts.median(), "high", "low")


@pytest.mark.parametrize(("criterion", "value"), [("bic", 236.262), ("aic", 203.711)])
def test_sunspots_match_r(reference_dir, sunspots, criterion, value):
    def from_r(name):
        return pd.read_csv(reference_dir / f"reference/mixvlmc/sunspot_{criterion}_{name}.csv")

    model = VLMC(criterion).fit(sunspots)
    assert (model.n_contexts_, model.depth_, round(model.criterion_value_, 3)) == (9, 5, value)
    assert_allclose(model.predict_proba(sunspots, include_next=True), from_r("probs")[["p_high", "p_low"]])
    assert_array_equal(model.predict(sunspots, include_next=True), from_r("probs")["predicted"])
    assert_allclose(model.tuning_.drop(columns=["n_parameters", "n_observations"]), from_r("tuning"))
    counts = model.contexts().rename(index=" ".join)
    assert_array_equal(counts.loc[from_r("contexts")["context"]], from_r("contexts")[["n_high", "n_low"]])
    expected = [(-98.832468, 9, 284), (-98.832468, 14, 289), (-100.733262, 15, 289)]
    assert_allclose([model.log_likelihood(sunspots, kind=kind) for kind in KINDS], expected)
    metrics = model.metrics(sunspots)
    assert metrics.confusion.to_numpy().tolist() == [[119, 27], [27, 116]]
    assert "Accuracy: 0.8131\nAUC: 0.9146" in str(metrics)


def test_untuned_and_held_out_sunspots_match_r(sunspots):
    assert VLMC(None, alpha=0.05).fit(sunspots).log_likelihood(sunspots) == pytest.approx(
        (-88.52094, 19, 275)
    )
    early = VLMC("aic").fit(sunspots[:144])
    assert early.metrics(sunspots[144:]).confusion.to_numpy().tolist() == [[67, 13], [14, 51]]


def test_long_sequence_matches_r(reference_dir):
    model = VLMC().fit(pd.read_csv(reference_dir / "reference/mixvlmc/long_sequence.csv")["state"])
    assert (model.n_contexts_, model.depth_, len(model.tuning_)) == (13, 3, 962)
    assert (model.criterion_value_, model.cutoff_) == pytest.approx((212356.28659, 12.665052), rel=1e-7)
