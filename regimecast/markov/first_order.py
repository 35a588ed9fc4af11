"""The first-order chain over regimes."""

import numpy as np

from regimecast.markov.regime_model import RegimeModel
from regimecast.markov.simulation import propagate
from regimecast.markov.transitions import Transitions


class FirstOrderChain(RegimeModel):
    """Next period's regime depends on this period's alone.

    Each regime gets one move more than was seen, spread as the regimes' long-run frequencies, so that a
    regime that has only just begun is not taken to last for ever.
    """

    def probabilities(self, horizon: int, rng: np.random.Generator) -> np.ndarray:
        counts = Transitions.count(self.regimes_, self.n_regimes_).counts + self.frequencies_
        return propagate(Transitions(counts).matrix, self.regimes_.iloc[-1], horizon)
