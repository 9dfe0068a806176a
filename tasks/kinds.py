"""Two kinds of task. Neither has its inputs hashed or its result stored: both are whole panels."""

import errno
from functools import partial
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.states import State

from arimaflow.data.errors import ArimaflowError

_LASTING = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)


def _may_pass(_task: Any, _run: Any, state: State) -> bool:
    error = state.data
    return not isinstance(error, ArimaflowError) and getattr(error, "errno", None) not in _LASTING


# A pure step would fail the same way again, so only I/O is retried.
pure_task: Any = partial(task, persist_result=False, cache_policy=NO_CACHE)
io_task: Any = partial(pure_task, retries=3, retry_delay_seconds=[1, 3, 10], retry_condition_fn=_may_pass)
