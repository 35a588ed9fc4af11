"""The values that the model families' options may take, as arguments and as settings alike."""

from typing import Annotated, Literal

from pydantic import Field

Structure = Literal["constant", "linear"]
PenaltyKind = Literal["lasso", "ridge", "elastic_net"]
Scheme = Literal["recursive", "rolling", "kfold"]
Rule = Literal["minimum", "one_se"]
FactorMethod = Literal["pca", "pls"]
Selection = Literal["bic", "cv"]
L1Ratio = Annotated[float, Field(ge=0.01, le=1)]
FoldCount = Annotated[int, Field(ge=2, le=50)]
FactorCount = Literal["bai_ng", "variance"] | Annotated[int, Field(ge=1, le=50)]
Share = Annotated[float, Field(gt=0, le=1)]
