import numpy as np
from synthetic import synthetic_levels

from regimecast.models.run import forecast_with
from regimecast.panel import Panel
from regimecast.settings import Settings


def test_numbered_columns_forecast_as_named_ones_do():
    levels, settings = synthetic_levels(80, 2), Settings(n_paths=20)
    named = forecast_with("msm", Panel.from_levels(levels, targets=("s1",)), settings)
    numbered = forecast_with(
        "msm", Panel.from_levels(levels.set_axis([0, 1], axis=1), targets=(1,)), settings
    )
    assert numbered.series == ("1",)
    np.testing.assert_array_equal(numbered.paths, named.paths)
