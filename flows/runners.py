"""Where a flow's batches run: on this machine's threads, or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

from prefect.task_runners import ThreadPoolTaskRunner

from arimaflow.run.job import Job
from arimaflow.run.pipeline import Runner
from arimaflow.run.workers import Workers
from arimaflow.stages.batch import Stages
from arimaflow.tasks.batch import batch, batch_parameters

if TYPE_CHECKING:
    from distributed import Client


def batch_runner(job: Job) -> AbstractContextManager[Runner]:
    """The runner that `execution.runner` names."""
    workers = job.pipeline.workers
    return _on_dask(job.dask, workers.count) if job.dask else _on_threads(workers)


@contextmanager
def _on_threads(workers: Workers) -> Iterator[Runner]:
    with ThreadPoolTaskRunner[Any](workers.count) as threads:
        try:
            yield Runner(lambda work: threads.submit(batch, batch_parameters(work, workers.stages)), workers.count)
        except BaseException:
            workers.interrupt()
            raise


@contextmanager
def _on_dask(client: "Client", workers: int) -> Iterator[Runner]:
    from prefect_dask import DaskTaskRunner

    with DaskTaskRunner(address=client.scheduler.address) as dask:
        threads = max(sum(client.nthreads().values()), workers)
        # Two deep, so that no worker waits for the driver between batches.
        yield Runner(lambda work: dask.submit(batch, batch_parameters(work, Stages())), threads, depth=2)
