"""A hidden Markov model of symbols: Baum-Welch from a Dirichlet start, with Viterbi training in reserve."""

import logging
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from hmmlearn.hmm import CategoricalHMM

from regimecast.stats.discrete import draw_categories, tally

MAX_ROUNDS = 1000

# hmmlearn logs a warning for every short sequence, and whenever a prior lowers the plain likelihood.
logging.getLogger("hmmlearn").setLevel(logging.ERROR)


@dataclass(frozen=True, eq=False)
class HiddenChain:
    """Symbols are integers from 0. Training changes transitions and emissions, never the start.

    Attributes
    ----------
    start : ndarray of shape (n_hidden,)
    transitions : ndarray of shape (n_hidden, n_hidden)
    emissions : ndarray of shape (n_hidden, n_symbols)
        Column j belongs to symbol j.
    """

    start: np.ndarray
    transitions: np.ndarray
    emissions: np.ndarray

    @classmethod
    def random(cls, n_hidden: int, n_symbols: int, rng: np.random.Generator) -> Self:
        """Draw every distribution from a flat Dirichlet law."""
        states, symbols = np.ones(n_hidden), np.ones(n_symbols)
        return cls(rng.dirichlet(states), rng.dirichlet(states, n_hidden), rng.dirichlet(symbols, n_hidden))

    def train(self, symbols: np.ndarray, pseudo_count: float, tolerance: float = 0.01) -> Self:
        """Run Baum-Welch until a round gains less than `tolerance` in log-likelihood.

        It fails if a state is never left and has no pseudo-counts; Viterbi training then takes over.
        """
        prior = 1 + pseudo_count
        model = self._model(n_iter=MAX_ROUNDS, tol=tolerance, transmat_prior=prior, emissionprob_prior=prior)
        try:
            model.fit(symbols[:, None])
        except ValueError:
            return self.train_viterbi(symbols, pseudo_count)
        if not np.allclose([model.transmat_.sum(axis=1), model.emissionprob_.sum(axis=1)], 1):
            return self.train_viterbi(symbols, pseudo_count)
        return replace(self, transitions=model.transmat_, emissions=model.emissionprob_)

    def train_viterbi(self, symbols: np.ndarray, pseudo_count: float) -> Self:
        """Count along the likeliest state path, until that path stays the same."""

        def shares(counts: np.ndarray) -> np.ndarray:
            counts = counts + max(pseudo_count, 1e-6)
            return counts / counts.sum(axis=1, keepdims=True)

        chain, previous = self, np.empty(0)
        for _ in range(MAX_ROUNDS):
            path = chain._model().predict(symbols[:, None])
            if np.array_equal(path, previous):
                break
            transitions = shares(tally(path[:-1], path[1:], self.transitions.shape))
            emissions = shares(tally(path, symbols, self.emissions.shape))
            chain, previous = replace(self, transitions=transitions, emissions=emissions), path
        return chain

    def next_state(self, symbols: np.ndarray) -> np.ndarray:
        """Return P(state after the last symbol | all symbols)."""
        return self._model().predict_proba(symbols[:, None])[-1] @ self.transitions

    def sample(self, first: np.ndarray, length: int, n_paths: int, rng: np.random.Generator) -> np.ndarray:
        """Draw symbols of shape (n_paths, length), given the probabilities of the first state."""
        chances, symbols = np.tile(first, (n_paths, 1)), np.empty((n_paths, length), int)
        for step in range(length):
            states = draw_categories(chances, rng)
            symbols[:, step], chances = draw_categories(self.emissions[states], rng), self.transitions[states]
        return symbols

    def _model(self, **options: float) -> CategoricalHMM:
        n_hidden, n_symbols = self.emissions.shape
        model = CategoricalHMM(
            n_hidden, n_features=n_symbols, params="te", init_params="", implementation="scaling", **options
        )
        model.startprob_, model.transmat_, model.emissionprob_ = self.start, self.transitions, self.emissions
        return model
