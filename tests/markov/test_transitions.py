import numpy as np
import pandas as pd
import pytest
from article_map import article_table, r_map, read_reference
from numpy.testing import assert_allclose

from regimecast.markov.first_order import FirstOrderChain
from regimecast.markov.repair import repair
from regimecast.markov.simulation import central_states, propagate, simulate
from regimecast.markov.transitions import Transitions


def monthly(states):
    return pd.Series(states, pd.period_range("2000-01", periods=len(states), freq="M"))


def on_a_line(states, n_states, regimes=None, n_neighbours=2):
    """Repair a sequence whose state i lies at x = i squared."""
    layout = np.c_[np.arange(1, n_states + 1) ** 2, np.zeros(n_states)]
    regimes = np.ones(n_states) if regimes is None else np.array(regimes)
    return repair(Transitions.count(monthly(states), n_states), layout, regimes, n_neighbours)


def r_transitions(reference_dir):
    return Transitions.count(r_map(reference_dir).score_rows(article_table(reference_dir))["cell"], 76)


def test_tables_by_hand():
    transitions = Transitions.count(monthly([1, 1, 2, 1, 3, 3]), 4)
    third = 1 / 3
    with_self = [[1, 1, 1, third, third], [1, 2, 1, third, 2 * third], [1, 3, 1, third, 1]]
    others = [[2, 1, 1, 1, 1], [3, 3, 1, 1, 1]]
    assert_allclose(transitions.table(), with_self + others)
    assert_allclose(transitions.table(self_moves=False), [[1, 2, 1, 0.5, 0.5], [1, 3, 1, 0.5, 1], *others])
    assert_allclose(transitions.matrix, [[third] * 3 + [0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])


def test_no_move_is_counted_across_a_gap():
    states = monthly([1, 2, 9, 1, 1]).drop(pd.Period("2000-03"))
    assert Transitions.count(states, 2).counts.tolist() == [[1, 1], [0, 0]]


@pytest.mark.parametrize(("name", "self_moves"), [("transitions", True), ("transitions_no_self", False)])
def test_tables_are_rs(reference_dir, name, self_moves):
    expected = read_reference(reference_dir, name).reset_index()
    # R rounds each probability to four decimals before it adds them up.
    assert_allclose(r_transitions(reference_dir).table(self_moves), expected, atol=2.1e-4)


def test_problem_states_and_neighbours_are_rs(reference_dir):
    cells = r_map(reference_dir).cells_
    found = repair(r_transitions(reference_dir), cells[["x", "y"]].to_numpy(), cells["regime"].to_numpy(), 3)
    assert found.table().drop(columns="weights").to_numpy().tolist() == [
        [43, "cyclic", (39, 44, 37)],
        [56, "cyclic", (50, 55, 49)],
    ]
    for problem in found.problems:
        weights = read_reference(reference_dir, "repair").loc[problem.cell, "weights"]
        assert_allclose(problem.weights, np.array(weights.split(), float))


@pytest.mark.parametrize(
    ("ending", "kinds"),
    [
        ([8, 1], {}),
        ([8, 2], {}),
        ([8], {8: "absent"}),
        ([8, 8], {8: "self-only"}),
        ([8, 7], {7: "cyclic", 8: "cyclic"}),
        ([8, 5], dict.fromkeys([5, 6, 7, 8], "cyclic")),
    ],
)
def test_kinds_of_trap(ending, kinds):
    found = on_a_line([1, 2, 3, 4, 1, 5, 6, 7, *ending], 8)
    assert {problem.cell: problem.kind for problem in found.problems} == kinds


def test_a_trapped_state_gains_one_move_shared_by_inverse_distance():
    weights = np.array([1 / 12, 1 / 7]) / (1 / 12 + 1 / 7)
    assert_allclose(on_a_line([1, 2, 3, 1, 4, 4, 4], 4).matrix[3], [0, *weights / 3, 2 / 3])


@pytest.mark.parametrize(("regimes", "neighbours"), [([1, 2, 2, 1], (1,)), ([1, 1, 1, 2], (3, 2))])
def test_neighbours_come_from_the_regime_if_it_has_any(regimes, neighbours):
    assert on_a_line([1, 2, 3, 1, 4], 4, regimes).problems[0].neighbours == neighbours


def test_a_neighbour_that_only_leads_back_is_not_enough():
    assert on_a_line([1, 2, 3, 4, 1, 5, 6], 6, n_neighbours=1).problems[0].neighbours == (5, 4)


@pytest.mark.parametrize("seed", range(60))
def test_after_repair_most_of_the_map_is_in_reach_from_everywhere(seed):
    rng = np.random.default_rng(seed)
    n_states = rng.integers(3, 30)
    walk = np.cumsum(rng.integers(-1, 3, rng.integers(2, 60))) % n_states + 1
    transitions = Transitions.count(monthly(walk).sample(frac=0.9, random_state=seed), n_states)
    found = repair(transitions, rng.normal(size=(n_states, 2)), rng.integers(4, size=n_states), seed % 3 + 1)
    assert_allclose(found.matrix.sum(axis=1), 1)
    reach = np.linalg.matrix_power(found.matrix + np.eye(n_states), n_states) > 0
    assert (reach.sum(axis=1) > max(n_states / 2, 2)).all()
    sound = np.setdiff1d(range(n_states), [problem.cell - 1 for problem in found.problems])
    assert_allclose(found.matrix[sound], transitions.matrix[sound])


def test_simulated_frequencies_are_matrix_powers():
    rng = np.random.default_rng(0)
    matrix = Transitions(rng.integers(5, size=(7, 7)) * (rng.random((7, 7)) < 0.6)).matrix
    paths = simulate(matrix, 3, 6, 40_000, rng)
    for step, chances in enumerate(propagate(matrix, 3, 6)):
        assert_allclose(chances, np.linalg.matrix_power(matrix, step + 1)[2])
        assert_allclose(np.bincount(paths[:, step] - 1, minlength=7) / 40_000, chances, atol=0.01)
    assert matrix[paths[:, :-1] - 1, paths[:, 1:] - 1].min() > 0


def test_central_states():
    paths = np.array([[1, 2], [1, 2], [4, 3], [9, 3]])
    found = {name: states.tolist() for name, states in central_states(paths).items()}
    assert found == {"mean": [4, 2], "median": [2, 2], "mode": [1, 2]}


def test_central_states_follow_positions_where_ids_do_not():
    assert central_states(np.array([[1], [2], [3]]), positions=[0.0, 9.0, 5.0])["median"].tolist() == [3]


def test_first_order_chain_by_hand():
    chain = FirstOrderChain().fit(monthly([1, 1, 1, 2]), 3, None)
    chances = chain.probabilities(2, np.random.default_rng(0))
    from_first, from_second = np.array([2.75, 1.25, 0]) / 4, np.array([0.75, 0.25, 0])
    assert_allclose(chances, [from_second, 0.75 * from_first + 0.25 * from_second])
