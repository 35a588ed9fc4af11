"""All settings, as one validated model. Importing it loads pydantic and nothing heavier."""

from typing import Literal

from pydantic import Field

from regimecast.settings.checks import CheckSettings
from regimecast.settings.data import NamedSeries, PrepareSettings, SourceSettings
from regimecast.settings.ensemble import EnsembleSettings, RegimeSettings
from regimecast.settings.evaluation import BacktestSettings, ExPostSettings, RecessionSettings, TuneSettings
from regimecast.settings.families import ARMASettings, DLMSettings, FactorSettings, PenalizedSettings
from regimecast.settings.map import HVTSettings, MSMSettings
from regimecast.settings.operation import ScheduleSettings
from regimecast.settings.scenario import ScenarioSettings
from regimecast.settings.section import Names, Section
from regimecast.settings.sequences import HmixSettings, VLMCSettings


class Settings(Section):
    """Everything that a run can be told."""

    name: str = Field(default="demo", min_length=1, max_length=100)
    """Names the MLflow experiment, the registered model and the live record. Default: the target's name."""
    source: SourceSettings = Field(default_factory=SourceSettings)
    series: NamedSeries | None = None
    """The series to use. Default: every numeric column."""
    keep_other_series: bool = False
    """Also use the numeric columns that `series` does not name."""
    targets: Names | None = Field(default=None, min_length=1)
    """The series to forecast; the others are predictors only. Default: all."""
    prepare: PrepareSettings = Field(default_factory=PrepareSettings)
    checks: CheckSettings = Field(default_factory=CheckSettings)

    horizon: int = Field(default=12, ge=1, le=120)
    """Periods ahead."""
    n_paths: int = Field(default=1000, ge=20, le=100_000)
    """Simulated paths for each forecast."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Equal seeds and data give equal numbers."""
    mae_metric: Literal["median", "mean", "mode"] = "median"
    """The point forecast that MAE scores."""
    models: Names = ("regime", "regime_no_map", "msm")
    """Forecasters to run beside the ensemble and the benchmarks, which always run."""
    regime_models: Names = ()
    """Models of the regime sequence to score beside the first-order chain."""

    hvt: HVTSettings = Field(default_factory=HVTSettings)
    msm: MSMSettings = Field(default_factory=MSMSettings)
    regime: RegimeSettings = Field(default_factory=RegimeSettings)
    ensemble: EnsembleSettings = Field(default_factory=EnsembleSettings)
    hmix: HmixSettings = Field(default_factory=HmixSettings)
    vlmc: VLMCSettings = Field(default_factory=VLMCSettings)
    dlm: DLMSettings = Field(default_factory=DLMSettings)
    arma: ARMASettings = Field(default_factory=ARMASettings)
    penalized: PenalizedSettings = Field(default_factory=PenalizedSettings)
    factor: FactorSettings = Field(default_factory=FactorSettings)

    expost: ExPostSettings = Field(default_factory=ExPostSettings)
    backtest: BacktestSettings = Field(default_factory=BacktestSettings)
    recession: RecessionSettings = Field(default_factory=RecessionSettings)
    tune: TuneSettings = Field(default_factory=TuneSettings)
    scenario: ScenarioSettings = Field(default_factory=ScenarioSettings)

    schedule: ScheduleSettings = Field(default_factory=ScheduleSettings)
    dask: str | None = None
    """Send backtests and tuning to Dask: "local", or a scheduler's address."""
