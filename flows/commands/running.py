"""Commands that run a flow, now or on a schedule."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from arimaflow.data.config import load_config
from arimaflow.data.config.secrets import redact
from arimaflow.data.errors import ConfigError
from arimaflow.data.settings import Settings
from arimaflow.data.settings.operation import ScheduleSettings
from arimaflow.flows.commands.options import Config, DataFile, Overrides, given
from arimaflow.flows.launch import launch, preflight, without_secret
from arimaflow.flows.server import Server

if TYPE_CHECKING:
    from arimaflow.store.reader import StoredRun

Name = Annotated[str | None, Option(help="The deployment's name. By default, the config's folder and file.")]


def forecast(
    file: DataFile,
    horizon: Annotated[int | None, Option(help="Periods to forecast.")] = None,
    output: Annotated[str, Option(metavar="DIR", help="Where to publish.")] = "out",
    overrides: Overrides = None,
) -> None:
    """Forecast a data file, with no config."""
    settings = load_config(None, overrides or (), given(input={"path": file}, horizon=horizon, output={"path": output}))
    _publish(settings, str(settings.input.path), overrides or ())


def run(config: Config, overrides: Overrides = None) -> None:
    """Run a config, and publish the forecasts and a report."""
    _publish(load_config(config, overrides or ()), str(config.absolute()), overrides or ())


def backtest(
    config: Config,
    against: Annotated[Path | None, Option(metavar="CONFIG", help="Another config, for the same origins.")] = None,
    overrides: Overrides = None,
) -> None:
    """Score forecasts from earlier origins, beside the naive ones."""
    first = load_config(config, overrides or ())
    plans = [(config, first)]
    if against:
        second = load_config(against, overrides or ())
        from arimaflow.analysis.backtest import on_same_origins

        # One folder keeps both, and the first runs last so that it is `latest` there.
        output = first.output.model_copy(update={"keep": "all"})
        plans = [(against, on_same_origins(first, second)), *plans]
        plans = [(path, settings.model_copy(update={"output": output})) for path, settings in plans]
    from arimaflow.flows.console import showing_progress
    from arimaflow.run.result import Backtest

    with showing_progress():
        for _, settings in plans:
            preflight(settings)
        with Server() as server:
            runs = [
                launch(server, settings, str(path.absolute()), overrides or (), time.time(), True).run
                for path, settings in plans
            ]
    print(Backtest(*reversed(runs)))
    if against:
        print(f"\nfirst: {config}, second: {against}")
    print()
    _print_places(runs[-1])


def serve(config: Config, name: Name = None, overrides: Overrides = None) -> None:
    """Run a config on its schedule, until stopped."""
    schedule = _schedule(config, overrides or ())
    with Server(with_ui=True) as server, server.connected() as api_url:
        from arimaflow.flows.schedule import deployment_of, serve_forever, ui_address

        deployment = deployment_of(config, overrides or (), schedule, name)
        print(f"Serving {config} as arimaflow/{deployment.name}. Stop with Ctrl-C.")
        print(f"UI: {redact(ui_address(api_url))}")
        print(f"Next run: {schedule.next_run():%Y-%m-%d %H:%M} {schedule.timezone}", flush=True)
        serve_forever(deployment)


def deploy(
    config: Config,
    pool: Annotated[str, Option(help="A work pool of the Prefect server in PREFECT_API_URL.")],
    name: Name = None,
    overrides: Overrides = None,
) -> None:
    """Leave a config's schedule to the workers of a work pool."""
    schedule = _schedule(config, overrides or ())
    server = Server()
    if server.is_ours:
        raise ConfigError("A work pool needs a server that stays up. Set PREFECT_API_URL, or use `arimaflow serve`.")
    with server, server.connected():
        from arimaflow.flows.schedule import deployment_of, leave_to_pool

        deployment = deployment_of(config, overrides or (), schedule, name)
        leave_to_pool(deployment, pool)
    print(f"Deployed arimaflow/{deployment.name} to {pool}.")
    print(f"Next run: {schedule.next_run():%Y-%m-%d %H:%M} {schedule.timezone}")


def _publish(settings: Settings, origin: str, overrides: Sequence[str]) -> None:
    from arimaflow.flows.console import showing_progress
    from arimaflow.run.webhook import reporting_trouble

    started = time.time()
    with showing_progress(), reporting_trouble(settings.output):
        preflight(settings)
        with Server() as server:
            result = launch(server, settings, origin, overrides, started)
    print(result)
    _print_places(result.run)


def _print_places(run: "StoredRun") -> None:
    link = run.output / "latest"
    folder = link if link.is_local and Path(link.path).is_symlink() else run.folder
    print(f"Tables: {folder}\nReport: {folder / 'report.html'}")


def _schedule(config: Path, overrides: Sequence[str]) -> ScheduleSettings:
    schedule = load_config(config, overrides).schedule
    if schedule is None:
        raise ConfigError(f'{config} has no schedule. Add `schedule: {{cron: "0 2 * * *", timezone: Europe/Berlin}}`.')
    if any(without_secret(option) != option for option in overrides):
        raise ConfigError("Prefect stores a schedule's --set options. Put the secret in the config, as ${NAME}.")
    return schedule
