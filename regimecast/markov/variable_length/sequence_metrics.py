"""How well one-step probabilities classify the symbols of a sequence."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import entr
from sklearn.metrics import roc_curve

from regimecast.stats.discrete import tally


@dataclass(frozen=True, eq=False)
class SequenceMetrics:
    """Scores of one-step predictions.

    Attributes
    ----------
    confusion : DataFrame
        Predicted states in rows, observed ones in columns.
    auc : float
        Area under the ROC curve; Hand and Till's for three or more states. NaN if only one occurs.
    roc : DataFrame or None
        The curve for two states, the second being the positive one.
    entropy : ndarray
        Of each predicted distribution, in nats.
    """

    confusion: pd.DataFrame
    accuracy: float
    auc: float
    roc: pd.DataFrame | None
    entropy: np.ndarray

    @classmethod
    def of(cls, codes: np.ndarray, probabilities: np.ndarray, classes: np.ndarray) -> Self:
        """Score probabilities of shape (n, n_states) against the n codes that occurred."""
        table = tally(probabilities.argmax(axis=1), codes, (len(classes), len(classes)))
        confusion = pd.DataFrame(
            table, pd.Index(classes, name="predicted"), pd.Index(classes, name="observed")
        )
        # Rounded, so that noise in the last digits cannot pass for skill.
        scores = probabilities.round(12)
        auc = _hand_till_area(codes, scores)
        roc = None
        if len(classes) == 2 and not np.isnan(auc):
            names = ("false_positive_rate", "true_positive_rate", "threshold")
            roc = pd.DataFrame(dict(zip(names, roc_curve(codes, scores[:, 1]), strict=True)))
        return cls(confusion, float(table.trace() / len(codes)), auc, roc, entr(probabilities).sum(axis=1))

    def __str__(self) -> str:
        return (
            f"{self.confusion}\nAccuracy: {self.accuracy:.4f}\nAUC: {self.auc:.4f}\n"
            f"Mean entropy: {self.entropy.mean():.4f}"
        )


def _hand_till_area(codes: np.ndarray, scores: np.ndarray) -> float:
    """Over pairs of states, the mean chance that a state's score is higher at itself than at the other.

    scikit-learn sorts the scores anew for each pair, which takes a minute for two hundred states.
    """
    states, labels, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    if len(states) < 2:
        return np.nan
    areas = np.empty((len(states), len(states)))
    for label, column in enumerate(scores.T[states]):
        own = np.sort(column[labels == label])
        n_lower = (own.searchsorted(column, "left") + own.searchsorted(column, "right")) / 2
        areas[label] = 1 - np.bincount(labels, n_lower) / (sizes * len(own))
    return float(areas[~np.eye(len(states), dtype=bool)].mean())
