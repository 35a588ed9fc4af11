"""Writing and logging the runs that publish no forecast: backtests, tuning and scenarios."""

from regimecast.evaluate.backtest import Backtest
from regimecast.evaluate.tuning import Tuning
from regimecast.publish.outputs import write_backtest, write_scenario, write_tuning
from regimecast.runtime.tracking.outcome import Outcome
from regimecast.scenarios.scenario import Scenario
from regimecast.tasks import metrics, summaries
from regimecast.tasks.mlflow_names import as_metrics
from regimecast.tasks.run import Run
from regimecast.tasks.step import step
from regimecast.tasks.tracking import finish_tracking, log_child, outcome_of


@step("Score and log each model")
def publish_backtest(run: Run, backtest: Backtest, notes: tuple[str, ...]) -> Outcome:
    scores = write_backtest(backtest, run.folder)
    reasons = backtest.failures.groupby("model")["failure"].first()
    for model, own in scores["models"].items():
        params = {"model": model, "basis": backtest.basis, "seed": run.settings.seed}
        failure = None if "crps" in own["overall"] else reasons.get(model)
        log_child(run, model, params, metrics.of_model(own, detailed=metrics.IN_FULL_DETAIL), failure)
    summary = [*summaries.of_backtest(run.target.key, backtest), *summaries.notes(notes)]
    finish_tracking(run, f"backtest to {backtest.origins[-1]:%Y-%m}", metrics.of_backtest(scores))
    return outcome_of(run, run.id, summary)


@step("Log each trial")
def publish_tuning(run: Run, tuning: Tuning) -> Outcome:
    write_tuning(tuning, run.folder)
    for result in tuning.results:
        params = {"trial": result.trial.number, **result.trial.changes, "winner": result is tuning.winner}
        failure = None if "selection_crps_ratio" in result.metrics else result.failure
        log_child(run, f"trial {result.trial.number}", params, as_metrics(result.metrics), failure)
    finish_tracking(run, f"tune {run.settings.tune.model}", as_metrics(tuning.winner.metrics))
    return outcome_of(run, run.id, summaries.of_tuning(run.target.key, tuning))


@step("Write and log the scenario")
def publish_scenario(run: Run, scenario: Scenario) -> Outcome:
    # Only this flow of the three draws figures, whose import takes most of a second.
    from regimecast.report.page import write_scenario_report

    write_scenario(scenario, run.folder)
    write_scenario_report(scenario, run.folder / "scenario.html")
    finish_tracking(run, f"scenario {scenario.baseline.origin}")
    return outcome_of(run, run.id, summaries.of_scenario(run.target.key, scenario))
