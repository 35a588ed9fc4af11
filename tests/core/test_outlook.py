import pytest
from numpy.testing import assert_allclose
from synthetic import synthetic_panel

from regimecast.errors import RegimecastError
from regimecast.markov.state_map import map_states
from regimecast.models.msm import MSM
from regimecast.refresh.outlook import forecast_outlook
from regimecast.settings import Settings


def outlook_of(panel, **settings):
    settings = Settings(n_paths=50, models=[], **settings)
    return forecast_outlook(map_states(panel, settings), settings)


def test_a_member_that_the_ensemble_had_to_leave_out_is_named(monkeypatch):
    monkeypatch.setattr(MSM, "fit", lambda self, panel: 1 / 0)
    outlook = outlook_of(synthetic_panel(), ensemble={"members": ["drift", "msm"]})
    assert outlook.failures == {"msm in the ensemble": "ZeroDivisionError: division by zero"}
    with pytest.raises(RegimecastError, match="ensemble gave no forecast"):
        outlook_of(synthetic_panel(), ensemble={"members": ["msm"]})


@pytest.mark.parametrize(
    ("targets", "model"), [(None, "ensemble"), (("s0", "s2", "s3"), "ensemble"), (("s0",), "chain")]
)
def test_regime_probabilities_come_from_the_paths_only_if_they_cover_the_map(targets, model):
    outlook = outlook_of(synthetic_panel(targets=targets))
    assert outlook.regime_model == model
    assert_allclose(outlook.regime_probabilities.sum(axis=1), [1] * 12)
