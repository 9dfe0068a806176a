"""The process behind `Server`. It prints its URL when ready, and lives for as long as its standard input is open."""

import asyncio
import gc
import os
import socket
import sys
import threading
from collections.abc import Callable

_UI_PORT = 4200  # Prefect's usual one


def main(with_ui: bool) -> None:
    """Serve until the parent says `stop`, or dies."""
    gc.disable()  # while booting, it would only rescan classes that stay
    stop = threading.Event()
    threading.Thread(target=_watch_parent, args=(stop,), daemon=True).start()
    listener = _listen(_UI_PORT if with_ui else 0)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
    os.environ["PREFECT_UI_API_URL"] = url
    os.environ.setdefault("PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE", "100")
    os.environ.setdefault("PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL", "1")
    if not with_ui:  # the feed of raw events doubles the cost of a task, and nothing would ever trim it
        os.environ.setdefault("PREFECT_SERVER_SERVICES_EVENT_PERSISTER_ENABLED", "false")
        # A run uses no blocks. Prefect's memo of them would import every integration, and then record them as done.
        os.environ["PREFECT_SERVER_REGISTER_BLOCKS_ON_START"] = "false"
        os.environ["PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION"] = "false"
    parent, sys.stdout = sys.stdout, sys.stderr  # nothing else may be taken for the URL
    asyncio.run(_serve(listener, with_ui, lambda: print(url, file=parent, flush=True), stop))
    os._exit(0)  # all is stored, and tearing down the interpreter takes a second


def _watch_parent(stop: threading.Event) -> None:
    if not sys.stdin.readline():
        os._exit(1)
    stop.set()


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError:
        return socket.create_server(("127.0.0.1", 0))


async def _serve(listener: socket.socket, with_ui: bool, announce: Callable[[], None], stop: threading.Event) -> None:
    import uvicorn
    from filelock import FileLock
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    app = create_app(ephemeral=not with_ui, final=True)
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="on", timeout_graceful_shutdown=2))
    with FileLock(get_current_settings().home / "arimaflow-start.lock"):  # two servers must not migrate at once
        serving = asyncio.create_task(server.serve([listener]))
        while not server.started:
            if serving.done():
                sys.exit(1)
            await asyncio.sleep(0.02)
    gc.freeze()
    gc.enable()
    announce()
    await asyncio.to_thread(stop.wait)
    await _events_consumed()
    server.should_exit = True
    await serving


async def _events_consumed() -> None:
    """Task runs are recorded from a queue of events, which Prefect drops when it shuts down."""
    from prefect.server.utilities.messaging.memory import Topic

    while any(subscription._queue.qsize() for subscription in Topic.by_name("events")._subscriptions):
        await asyncio.sleep(0.02)


if __name__ == "__main__":
    main(with_ui="--ui" in sys.argv)
