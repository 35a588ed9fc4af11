"""Settings for the families that model sequences of symbols."""

from typing import Literal

from pydantic import Field

from regimecast.settings.section import Names, Section


class HmixSettings(Section):
    """The hidden Markov mixture."""

    block_length: int | None = Field(default=None, ge=1, le=120)
    """Periods in a block of returns, shortened until the history holds eight. Default: the horizon."""
    n_clusters: int = Field(default=5, ge=1, le=50)
    """Kinds of block."""
    n_hidden: int = Field(default=3, ge=1, le=20)
    """Hidden states."""
    n_starts: int = Field(default=3, ge=1, le=100)
    """Hidden Markov models to average, each from its own random start."""
    pseudo_count: float = Field(default=0.5, ge=0)
    """Added to every transition and emission count."""


class VLMCSettings(Section):
    """Variable-length chains over the regimes, without covariates (vlmc) and with them (covlmc)."""

    criterion: Literal["bic", "aic"] = "bic"
    """Chooses the contexts and lags. aic keeps more."""
    max_depth: int = Field(default=12, ge=1, le=100)
    """The longest memory, in periods."""
    smoothing: float = Field(default=1.0, ge=0)
    """Pseudo-observations that pull each context towards the next shorter one."""
    covariates: Names | None = Field(default=None, min_length=1)
    """Series for covlmc, as transformed. Default: the term spread, else the first principal component."""
