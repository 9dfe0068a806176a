"""A config's schedule as a Prefect deployment, served by this process or left to a work pool."""

import re
from collections.abc import Sequence
from pathlib import Path

from prefect import serve
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.schedules import Cron
from prefect.settings import get_current_settings
from prefect.types.entrypoint import EntrypointType

from arimaflow.data.errors import ConfigError
from arimaflow.data.settings.operation import ScheduleSettings
from arimaflow.flows.forecast import forecast_flow


def deployment_of(
    config: Path, overrides: Sequence[str], schedule: ScheduleSettings, name: str | None
) -> RunnerDeployment:
    """One run at a time. It holds the config's path and not its settings, so that each run reads the file anew."""
    config = config.absolute()
    deployment = forecast_flow.to_deployment(
        name or re.sub(r"[^\w-]", "-", f"{config.parent.name}-{config.stem}"),
        schedule=Cron(schedule.cron, timezone=schedule.timezone),
        parameters={"config_path": str(config), "overrides": list(overrides)},
        concurrency_limit=1,
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    assert isinstance(deployment, RunnerDeployment)
    return deployment


def serve_forever(deployment: RunnerDeployment) -> None:
    """Start each run in a process of its own, so that a failed night costs only itself."""
    serve(deployment, limit=1, print_starting_message=False)


def leave_to_pool(deployment: RunnerDeployment, pool: str) -> None:
    """Register the deployment for the workers of a pool."""
    from prefect import get_client

    with get_client(sync_client=True) as client:
        try:
            client.read_work_pool(pool)
        except ObjectNotFound:
            raise ConfigError(
                f"There is no work pool {pool}. Run `prefect work-pool create {pool} --type process`."
            ) from None
    deployment.apply(work_pool_name=pool)


def ui_address(api_url: str) -> str:
    """Where to watch the runs."""
    return get_current_settings().ui_url or api_url.removesuffix("/api")
