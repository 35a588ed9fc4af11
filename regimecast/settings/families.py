"""Settings for the econometric model families."""

from typing import Annotated

from pydantic import Field

from regimecast.settings.section import Section
from regimecast.support.options import (
    FactorCount,
    FactorMethod,
    FoldCount,
    L1Ratio,
    PenaltyKind,
    Rule,
    Scheme,
    Selection,
    Share,
    Structure,
)

Order = Annotated[int, Field(ge=0, le=12)]


class DLMSettings(Section):
    """The dynamic linear model of each target's (log) level."""

    structure: Structure = "linear"
    """constant: a wandering level. linear: a wandering level with a wandering trend."""


class ARMASettings(Section):
    """The ARMA model of each target's steps. It is also the mean of the garch model."""

    order: tuple[Order, Order] | None = None
    """Autoregressive and moving-average lags, as [p, q]. Default: the lowest BIC up to [2, 1]."""


class PenalizedSettings(Section):
    """Penalized regression on the whole panel."""

    kind: PenaltyKind = "elastic_net"
    """lasso drops predictors, ridge shrinks them all, and elastic_net does some of each."""
    l1_ratio: L1Ratio = 0.5
    """The lasso's share of the elastic net's penalty."""
    cv: Scheme = "recursive"
    """Train each fold on all earlier periods, on a window of them, or on all other periods."""
    n_folds: FoldCount = 5
    """Blocks of periods that are predicted in turn."""
    rule: Rule = "minimum"
    """The penalty with the least error, or the strongest within one standard error of that."""


class FactorSettings(Section):
    """The factor-augmented autoregression."""

    method: FactorMethod = "pca"
    """Principal components, or partial least squares, whose factors are built for the target."""
    count: FactorCount = "bai_ng"
    """Factors on offer: by Bai and Ng's criterion, enough to explain `variance`, or a number."""
    variance: Share = 0.5
    """The share of the predictors' variance to explain when `count` is variance."""
    selection: Selection = "bic"
    """How the factors and lags that enter are chosen: by BIC or by recursive cross-validation."""
