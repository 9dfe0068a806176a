"""The Dask cluster of a run: the one that the settings name, or one on this machine."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from arimaflow.data.config.secrets import redact
from arimaflow.data.errors import RunError
from arimaflow.data.settings.operation import ExecutionSettings

if TYPE_CHECKING:
    from distributed import Client

_WAIT_FOR_WORKERS = 300  # seconds


@contextmanager
def connect(execution: ExecutionSettings) -> Iterator["Client"]:
    """A client, once a worker is there."""
    from distributed import Client, LocalCluster

    with ExitStack() as stack:
        address = execution.scheduler
        if address is None:
            cluster = LocalCluster(
                n_workers=execution.worker_count(),
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            )
            address = stack.enter_context(cluster).scheduler_address
        try:
            client = stack.enter_context(Client(address, set_as_default=False))
            client.wait_for_workers(1, _WAIT_FOR_WORKERS)
        except OSError as error:
            remedy = "Check execution.scheduler, and that the scheduler and a worker are running"
            raise RunError(redact(f"No Dask worker answers at {address}: {error}. {remedy}.")) from None
        yield client


def spread(client: "Client", function: Callable, items: Sequence) -> Iterator:
    """Like `map`. The function, which may hold tables, travels to each worker once."""
    shared = client.submit(_unwrap, _Opaque(function), pure=False)
    futures = deque(client.map(_call, [shared] * len(items), list(map(_Opaque, items)), pure=False))
    try:
        while futures:  # a result that is still referred to is made again if its worker dies, over files now in use
            yield futures.popleft().result()
    finally:
        client.cancel(list(futures))


class _Opaque:
    """Keeps Dask from searching a value for tasks and keys."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _unwrap(wrapped: _Opaque) -> Any:
    return wrapped.value


def _call(function: Callable, item: _Opaque) -> Any:
    return function(item.value)
