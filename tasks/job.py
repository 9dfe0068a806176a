"""The tasks that a run takes once."""

from prefect.artifacts import create_markdown_artifact
from prefect.runtime import deployment

from arimaflow.run.job import Job
from arimaflow.store.reader import StoredRun
from arimaflow.tasks.kinds import io_task, pure_task


@io_task
def read(job: Job) -> None:
    """Read the input and group it into batches."""
    job.read()


@io_task
def calibrate(job: Job) -> None:
    """Learn the correction of the intervals from a sample of the series."""
    job.calibrate()


@io_task
def gate(job: Job, run: StoredRun) -> None:
    """Check the run against the limits under `gate`."""
    job.judge(run, is_scheduled=deployment.id is not None)


@io_task
def report(job: Job, run: StoredRun) -> None:
    """Write report.html from the stored tables."""
    job.report(run)


@io_task
def publish(job: Job, run: StoredRun) -> None:
    """Finish the run, and make it `latest` unless it is held."""
    job.publish(run)


@pure_task
def summarise(key: str, text: str) -> None:
    """Leave a summary in Prefect's UI. It is indented as code, so that no id is read as markup."""
    create_markdown_artifact("\n".join(f"    {line}" for line in text.splitlines()), key)
