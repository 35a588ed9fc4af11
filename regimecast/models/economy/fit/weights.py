"""The weights of the terms: those with the least CRPS over many cases."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy import stats
from scipy.linalg import block_diag
from scipy.optimize import minimize

from regimecast.models.economy.calibration import Calibration, Table
from regimecast.models.economy.economy import Economy
from regimecast.models.economy.fit.cases import Case
from regimecast.models.economy.limits import near_limits, working_limits
from regimecast.models.economy.terms import SPANS, TAIL_DEGREES, lean

PARTS = ("centre", "width", "skew")
MONTHS_AHEAD = np.array([1, 3, 6, 12])
LEVELS = (np.arange(8) + 0.5) / 8
_LAW = stats.t(TAIL_DEGREES)
SCORES = _LAW.ppf(LEVELS) / _LAW.expect(abs)
RIDGE = 1e-5
"""Keeps the weight of a term that the cases hardly show near zero."""


@dataclass(frozen=True)
class Rows:
    """A row for each case, series and horizon with an outcome, in working units less the expected change."""

    names: list[tuple[str, str]]
    """The part and name of each term."""
    terms: np.ndarray
    """(n_rows, n_terms, len(SPANS))."""
    outcome: np.ndarray
    error: np.ndarray
    limits: np.ndarray
    usual_error: np.ndarray
    """The series' long-run error at that horizon, which makes losses comparable."""
    series: np.ndarray
    month: np.ndarray
    """The origin's ordinal."""

    @classmethod
    def of(cls, cases: Iterable[Case], calibration: Calibration) -> Self:
        parts = [_case_rows(case, calibration) for case in cases]
        arrays = (np.concatenate([getattr(one, field.name) for one in parts]) for field in fields(cls)[1:])
        return cls(parts[0].names, *arrays)

    def columns(self, part: str) -> np.ndarray:
        return self.terms[:, [owner == part for owner, _ in self.names]].reshape(len(self.terms), -1)

    def losses(self, weights: np.ndarray) -> np.ndarray:
        """Each row's CRPS, for (n_terms, len(SPANS)) weights."""
        return _loss(self, [self.columns(part) for part in PARTS], weights.ravel(), np.ones(len(self.terms)))[
            0
        ]

    def tables(self, weights: np.ndarray) -> dict[str, Table]:
        tables: dict[str, Table] = {part: {} for part in PARTS}
        for (part, name), row in zip(self.names, weights.round(4).tolist(), strict=True):
            tables[part][name] = dict(zip(SPANS, row, strict=True))
        return tables


def best_weights(rows: Rows, importance: np.ndarray, without: Collection[tuple[str, str]] = ()) -> np.ndarray:
    """The weights with the least sum of `importance` times CRPS, if those of some terms stay zero."""
    designs = [rows.columns(part) for part in PARTS]
    importance = importance / (importance @ rows.error)
    free = np.repeat([name not in without for name in rows.names], len(SPANS))
    # The search runs in coordinates in which the terms are uncorrelated and of one size.
    scaled = [np.tanh(designs[0] / rows.error[:, None]), *designs[1:]]
    curvature = block_diag(*(design.T * (importance * rows.error) @ design for design in scaled))
    axes = np.zeros((len(free), free.sum()))
    axes[free] = np.linalg.inv(np.linalg.cholesky(curvature[free][:, free] + RIDGE * np.eye(free.sum()))).T

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights = axes @ point
        losses, gradient = _loss(rows, designs, weights, importance)
        return importance @ losses + RIDGE * weights @ weights / 2, (gradient + RIDGE * weights) @ axes

    found = minimize(objective, np.zeros(free.sum()), jac=True, method="L-BFGS-B", tol=1e-7)
    return (axes @ found.x).reshape(-1, len(SPANS))


def _loss(
    rows: Rows, designs: list[np.ndarray], weights: np.ndarray, importance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's CRPS from a few quantiles, and the gradient of their weighted sum."""
    pieces = np.split(weights, np.cumsum([design.shape[1] for design in designs])[:-1])
    centre, log_width, skew = (design @ piece for design, piece in zip(designs, pieces, strict=True))
    low, high = rows.limits.T
    scores = SCORES[:, None]
    departures = scores * rows.error * np.exp(log_width + skew.clip(-1, 1) * lean(scores))
    shadow = near_limits(centre, (low, high), rows.error)
    quantiles = shadow + departures
    misses = rows.outcome - quantiles.clip(low, high)
    slopes = 2 * (LEVELS[:, None] - (misses < 0)) / len(LEVELS)
    pulls = -slopes * ((low < quantiles) & (quantiles < high)) * importance
    by_part = (
        pulls.sum(axis=0) * (shadow == centre),
        (pulls * departures).sum(axis=0),
        lean(SCORES) @ (pulls * departures) * (np.abs(skew) < 1),
    )
    gradient = np.concatenate([pull @ design for pull, design in zip(by_part, designs, strict=True)])
    return (slopes * misses).sum(axis=0), gradient


def _case_rows(case: Case, calibration: Calibration) -> Rows:
    panel, economy = case.panel, Economy.fit(case.panel, calibration)
    terms, unit = economy.terms(panel.per_year), economy.signals.unit
    expected = sum(terms.parts.values()) * unit
    months = np.arange(1, panel.per_year + 1) * 12 // panel.per_year
    series, step = np.nonzero(np.isin(months, MONTHS_AHEAD) & ~np.isnan(case.changes))
    named = {
        (part, name): term * (unit if part == "centre" else 1) + np.zeros(expected.shape)
        for part in PARTS
        for name, term in getattr(terms, part).items()
    }
    sizes = economy.errors.sizes[..., -1:]
    usual_error = terms.error * np.maximum(sizes[-1] / sizes.mean(axis=0), 1)
    return Rows(
        list(named),
        np.stack(list(named.values()), axis=-1)[series, step, :, None] * terms.spans.T[step, None],
        (case.changes - expected)[series, step],
        (terms.error * unit)[series, step],
        (working_limits(panel)[..., None] - panel.working.to_numpy()[-1, :, None] - expected)[
            :, series, step
        ].T,
        (usual_error * unit)[series, step],
        np.array(panel.series)[series],
        np.full(len(series), panel.origin.asfreq("M", "end").ordinal),
    )
