"""The floor for whole runs: a Prefect flow that only opens and closes an MLflow run.

As a script it starts the way `regimecast refresh` does. With `serve`, it is deployed beside the demo.
"""

import sys

if __name__ == "__main__":
    from regimecast import cli

    if sys.argv[1:] == ["serve"]:
        from empty_flow import empty

        from regimecast.flows import deployments

        deployments.FLOWS.append(empty)
        cli.main(["serve", "--prefect-port=0", "--mlflow-port=0"])
    else:
        from regimecast.cli.run_commands import call_flow

        cli.app.command(lambda: call_flow("empty_flow:empty", {}), name="empty")
        cli.main(["empty"])
else:
    from regimecast.flows.standalone import standalone_flow
    from regimecast.runtime.home import Home
    from regimecast.runtime.tracking.mlflow_store import open_store
    from regimecast.runtime.tracking.outcome import Outcome

    @standalone_flow
    def empty(target: str = "demo", overrides: tuple[str, ...] = ()) -> Outcome:
        home = Home.find()
        mlflow = open_store(home)
        run_id = mlflow.create_run("0").info.run_id
        mlflow.set_terminated(run_id)
        return Outcome(run_id, home.path, (), "", [])
