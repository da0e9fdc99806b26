"""The process that starts the local workers and replaces those that die."""

import asyncio
import gc
import logging
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from importlib import import_module
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import TYPE_CHECKING, Any

from tsdiff.garbage import collect_seldom
from tsdiff.pipeline.clusters.local import LEAN, LOOPBACK, PRIVATE_HTTP

if TYPE_CHECKING:
    from distributed import Security

_COULD_NOT_START = 3
_PRELOADED = (
    "distributed",
    "scipy.linalg",
    "tsdiff.pipeline.execution.task",
    "tsdiff.simulation.engines.coupled",
    "tsdiff.simulation.jobs",
    "tsdiff.simulation.lattice",
    "tsdiff.simulation.reducers",
)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(0)


def _work(address: str, security: "Security") -> None:
    import dask
    from distributed import Worker

    async def serve() -> None:
        try:
            worker = await Worker(
                address,
                host=LOOPBACK,
                protocol="tls",
                security=security,
                nthreads=1,
                memory_limit=0,
                dashboard_address=PRIVATE_HTTP,
                death_timeout=60,
            )
        except Exception as error:
            print(f"A local worker could not start: {error.__cause__ or error}", file=sys.stderr)
            os._exit(_COULD_NOT_START)
        await worker.finished()
        os._exit(0)  # A kernel that is still running would hold up an orderly exit.

    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if "logging" not in dask.config.config:
        logging.disable()
    with dask.config.set(LEAN):
        asyncio.run(serve())


def _load_once_for_all() -> None:
    from numba.core.registry import cpu_target
    from numba.core.runtime import rtsys

    for module in _PRELOADED:
        import_module(module)
    rtsys.initialize(cpu_target.target_context)  # Or each worker would, to load its first kernel.


def main() -> None:
    collect_seldom()
    _load_once_for_all()
    gc.freeze()  # The collector would otherwise copy every shared page into each worker.
    try:
        address, security, count = pickle.load(sys.stdin.buffer)
    except EOFError:
        return
    # This process has no threads, so it may fork; macOS's own libraries forbid that.
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    workers: list[BaseProcess] = []

    def end(*_: object) -> None:
        for worker in workers:
            worker.kill()
        for worker in workers:
            worker.join()
        os._exit(0)

    signal.signal(signal.SIGTERM, end)
    while all(worker.exitcode != _COULD_NOT_START for worker in workers):
        workers[:] = [worker for worker in workers if worker.is_alive()]
        while len(workers) < count:
            worker = context.Process(target=_work, args=(address, security))
            worker.start()
            workers.append(worker)
        driver = sys.stdin.fileno()
        if driver in wait([driver, *(worker.sentinel for worker in workers)]):
            break
        time.sleep(0.1)
    end()


if __name__ == "__main__":
    main()
