"""Where a flow's batches run: on this machine's threads, or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from prefect.task_runners import ThreadPoolTaskRunner

from arimaflow.data.config.secrets import redact
from arimaflow.data.errors import RunError
from arimaflow.run.job import Job
from arimaflow.run.pipeline import Runner
from arimaflow.run.workers import Workers
from arimaflow.stages.batch import Stages
from arimaflow.tasks.batch import batch, batch_parameters

_WAIT_FOR_WORKERS = 300  # seconds


def batch_runner(job: Job) -> AbstractContextManager[Runner]:
    """The runner that `execution.runner` names."""
    workers = job.pipeline.workers
    if job.settings.execution.runner == "dask":
        return _on_dask(job.settings.execution.scheduler, workers.count)
    return _on_threads(workers)


@contextmanager
def _on_threads(workers: Workers) -> Iterator[Runner]:
    with ThreadPoolTaskRunner[Any](workers.count) as threads:
        try:
            yield Runner(lambda work: threads.submit(batch, batch_parameters(work, workers.stages)), workers.count)
        except BaseException:
            workers.interrupt()
            raise


@contextmanager
def _on_dask(address: str | None, workers: int) -> Iterator[Runner]:
    from distributed import LocalCluster
    from prefect_dask import DaskTaskRunner

    with ExitStack() as stack:
        if address is None:
            cluster = LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            )
            address = stack.enter_context(cluster).scheduler_address
        dask = stack.enter_context(DaskTaskRunner(address=address))
        try:
            dask.client.wait_for_workers(1, _WAIT_FOR_WORKERS)
        except OSError as error:
            remedy = "Check execution.scheduler, and that the scheduler and a worker are running"
            raise RunError(redact(f"No Dask worker answers at {address}: {error}. {remedy}.")) from None
        threads = max(sum(dask.client.nthreads().values()), workers)
        # Two deep, so that no worker waits for the driver between batches.
        yield Runner(lambda work: dask.submit(batch, batch_parameters(work, Stages())), threads, depth=2)
