"""The commands that run flows."""

from pkgutil import resolve_name
from typing import Annotated, Any

from cyclopts import Parameter, validators

from regimecast.errors import RegimecastError
from regimecast.runtime.environment import MLFLOW_PORT, PREFECT_PORT

_Repeated = Parameter(negative=(), json_list=False, show_default=False)
Target = Annotated[
    str, Parameter(help="A preset's name, a YAML file, or a data file to run with default settings.")
]
Overrides = Annotated[
    tuple[str, ...], _Repeated, Parameter(name="--set", help="KEY=VALUE, such as hvt.n_cells=76. Repeatable.")
]
AsOf = Annotated[str | None, Parameter(help="The last month of observations to use, as YYYY-MM.")]
Out = Annotated[str | None, Parameter(help="A folder that gets a copy of the run's files.")]
Port = Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65535))]


def refresh(
    target: Target = "demo",
    /,
    *,
    as_of: AsOf = None,
    overrides: Overrides = (),
    out: Out = None,
    publish: Annotated[bool | None, Parameter(negative="--trial")] = None,
) -> None:
    """Fetch the data, check them, map them, forecast, and write the report.

    Parameters
    ----------
    publish
        A trial enters no live record and registers no model. By default, a run is one if --set makes it
        forecast less than the last refresh.
    """
    _run("refresh", target=target, as_of=as_of, overrides=overrides, out=out, publish=publish)


def withdraw(run_id: str, /, *, reason: Annotated[str, Parameter(show_default=False)] = "") -> None:
    """Take a published forecast back, restore the champion, and let a corrected run count.

    Parameters
    ----------
    run_id
        The refresh's id in MLflow.
    reason
        What was wrong. Every later report shows it.
    """
    _run("withdraw", run_id=run_id, reason=reason)


def backtest(target: Target = "demo", /, *, overrides: Overrides = (), out: Out = None) -> None:
    """Compare the models' forecasts from past origins."""
    _run("backtest", target=target, overrides=overrides, out=out)


def tune(target: Target = "demo", /, *, overrides: Overrides = (), out: Out = None) -> None:
    """Search for better settings, and write them as a config file."""
    _run("tune", target=target, overrides=overrides, out=out)


def scenario(
    target: Target = "demo",
    /,
    *,
    assume: Annotated[tuple[str, ...], _Repeated] = (),
    shock: Annotated[tuple[str, ...], _Repeated] = (),
    start_regime: int | None = None,
    as_of: AsOf = None,
    overrides: Overrides = (),
    out: Out = None,
) -> None:
    """Forecast under assumptions, beside the baseline.

    Parameters
    ----------
    assume
        A path: "oil up 30% by June", "UNRATE at 5.5 by 2027-06", "TB3MS held for a year". Repeatable.
    shock
        A one-off jump on top of the baseline: "oil up 30%", "UNRATE down 0.5 in March". Repeatable.
    start_regime
        The regime, numbered as in the report, whose momentum starts the paths.
    """
    asked = {"assume": assume, "shocks": shock, "start_regime": start_regime}
    _run("scenario", target=target, as_of=as_of, overrides=overrides, out=out, **asked)


def reproduce(run_id: str, /, *, out: Out = None) -> None:
    """Rebuild a run's numbers from its stored snapshot, and compare them.

    Parameters
    ----------
    run_id
        The run's id in MLflow.
    """
    _run("reproduce", run_id=run_id, out=out)


def serve(
    *targets: str,
    overrides: Overrides = (),
    prefect_port: Port = PREFECT_PORT,
    mlflow_port: Port = MLFLOW_PORT,
) -> None:
    """Start the Prefect UI, the MLflow UI and the monthly schedule.

    Parameters
    ----------
    targets
        Presets or files, each refreshed on its schedule. With none, the demo is offered but not scheduled.
    prefect_port
        0 takes any free port.
    mlflow_port
        0 takes any free port.
    """
    from regimecast.cli.display import showing_progress
    from regimecast.flows.serve import serve as serve_targets
    from regimecast.runtime.faults import explaining_faults
    from regimecast.runtime.home import Home
    from regimecast.runtime.tracking.webhook import notifying

    with (
        showing_progress(spinner=False),
        notifying("serve", ", ".join(targets) or "demo"),
        explaining_faults(Home.find()),
    ):
        serve_targets(targets, overrides, prefect_port, mlflow_port, lambda text: print(text, flush=True))


def _run(flow: str, **parameters: Any) -> None:
    from regimecast.runtime.tracking.webhook import notifying

    with notifying(flow, parameters.get("target") or parameters.get("run_id", "")):
        _check(flow, parameters)
        call_flow(f"regimecast.flows.{flow}:{flow}", parameters)


def call_flow(name: str, parameters: dict[str, Any]) -> None:
    """Run the flow at MODULE:NAME, which is imported while its server starts, and show the outcome."""
    from regimecast.cli.display import show, showing_progress
    from regimecast.runtime.faults import explaining_faults
    from regimecast.runtime.home import Home
    from regimecast.runtime.session import session

    home = Home.find()
    with showing_progress(), explaining_faults(home), session(lambda: resolve_name(name)):
        outcome = resolve_name(name)(**parameters)
    from regimecast.runtime.tracking.mlflow_store import is_remote

    show(outcome, needs_serve=not (is_remote() or home.is_locked("serve")))


def _check(flow: str, parameters: dict[str, Any]) -> None:
    """Refuse what the flow would refuse, before any server starts."""
    from regimecast.flows.assumptions import with_scenario
    from regimecast.models.registry import check_model_names
    from regimecast.runtime.home import Home
    from regimecast.runtime.state.out import prepare_out
    from regimecast.settings.load import load_settings
    from regimecast.settings.section import parse_month

    if parameters.get("as_of") is not None:
        try:
            parameters["as_of"] = parse_month(parameters["as_of"])
        except ValueError as error:
            raise RegimecastError(f"--as-of: {error}") from None
    if "target" in parameters:
        settings = load_settings(parameters["target"], parameters["overrides"])
        check_model_names(settings)
    if flow == "scenario":
        # Any origin will do to check the wording.
        with_scenario(
            settings, parameters["assume"], parameters["shocks"], parameters["start_regime"], "2000-01"
        )
    if parameters.get("out"):
        prepare_out(parameters["out"], Home.find(), flow)
