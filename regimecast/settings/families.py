"""Settings for the econometric model families."""

from typing import Annotated, Literal

from pydantic import Field, ValidationError

from regimecast.errors import RegimecastError
from regimecast.settings.section import Section

Structure = Literal["constant", "linear"]
PenaltyKind = Literal["lasso", "ridge", "elastic_net"]
Scheme = Literal["recursive", "rolling", "kfold"]
Rule = Literal["minimum", "one_se"]
FactorMethod = Literal["pca", "pls"]
Selection = Literal["bic", "cv"]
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
    l1_ratio: float = Field(default=0.5, ge=0.01, le=1)
    """The lasso's share of the elastic net's penalty."""
    cv: Scheme = "recursive"
    """Train each fold on all earlier periods, on a window of them, or on all other periods."""
    n_folds: int = Field(default=5, ge=2, le=50)
    """Blocks of periods that are predicted in turn."""
    rule: Rule = "minimum"
    """The penalty with the least error, or the strongest within one standard error of that."""


class FactorSettings(Section):
    """The factor-augmented autoregression."""

    method: FactorMethod = "pca"
    """Principal components, or partial least squares, whose factors are built for the target."""
    count: Literal["bai_ng", "variance"] | Annotated[int, Field(ge=1, le=50)] = "bai_ng"
    """Factors on offer: by Bai and Ng's criterion, enough to explain `variance`, or a number."""
    variance: float = Field(default=0.5, gt=0, le=1)
    """The share of the predictors' variance to explain when `count` is variance."""
    selection: Selection = "bic"
    """How the factors and lags that enter are chosen: by BIC or by recursive cross-validation."""


def check_options(model: object, section: type[Section]) -> None:
    """Hold a model's arguments to the limits of the settings of the same names."""
    try:
        section.model_validate(
            {key: value for key, value in vars(model).items() if key in section.model_fields}
        )
    except ValidationError as error:
        fault = error.errors()[0]
        raise RegimecastError(f"{fault['loc'][0]} cannot be {fault['input']!r}. {fault['msg']}.") from None
