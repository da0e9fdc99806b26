"""Keep a cluster as large as the work that is left, and replace the jobs that it loses.

Dask's own adaptive scaling sees only the few tasks in flight, and never learns of a job that
left the queue without starting a worker.
"""

import asyncio
import getpass
import logging
import math
import threading
import time
from typing import Any, Self

from tsdiff.errors import InputError

# A worker is worth asking for if it gets this much to do.
SECONDS_A_WORKER = 30
IDLE_SECONDS = 30
SQUEUE_SECONDS = 15
MAX_FALSE_STARTS = 3

_log = logging.getLogger(__name__)


class Scaler:
    """For any cluster class. It only grows: `scale` would pick busy workers to remove."""

    def __init__(self, cluster: Any, most: int) -> None:
        self._cluster = cluster
        self._most = most
        self._wanted = 1
        self._asked = 0
        self._hopeless: InputError | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._keep_adjusting, daemon=True)

    def __enter__(self) -> Self:
        self._adjust()  # Here, so that a request that is refused outright is an error.
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._thread.join()

    def expect(self, cpu_seconds: float) -> None:
        if self._hopeless:
            raise self._hopeless
        self._wanted = max(1, min(self._most, math.ceil(cpu_seconds / SECONDS_A_WORKER)))

    def _keep_adjusting(self) -> None:
        pause = 1
        while not self._closed.wait(pause):
            try:
                self._adjust()
                pause = 1
            except InputError as error:
                self._hopeless = error
                return
            except Exception as error:  # Such as a limit on queued jobs. Those running go on.
                pause = min(10 * pause, 600)
                _log.warning("Could not add workers (%s); next try in %d s", error, pause)

    def _adjust(self) -> None:
        if self._wanted > self._asked:
            self._cluster.scale(wanted := self._wanted)
            self._asked = wanted


class QueueScaler(Scaler):
    """For dask-jobqueue, where a job holds a group of workers and may wait long to start."""

    def __init__(self, cluster: Any, most: int) -> None:
        super().__init__(cluster, most)
        self._suffixes = cluster.new_spec.get("group", [""])
        if most < len(self._suffixes):
            raise InputError(f"workers = {most} is less than one job of {len(self._suffixes)}")
        self._last_busy: dict[str, float] = {}
        self._last_seen: dict[str, float] = {}
        self._last_squeue = time.monotonic()
        self._false_starts = 0

    def _adjust(self) -> None:
        self._cluster.sync(self._reconcile)

    async def _reconcile(self) -> None:
        """Runs in the cluster's event loop, which owns the state that it reads."""
        cluster, size = self._cluster, len(self._suffixes)
        gone = await self._left_the_queue()
        now = time.monotonic()
        self._observe(now)
        started = self._last_seen.keys()
        if gone and not started:
            self._note_false_start()
        # A nanny restarts a dead worker well within this time.
        gone |= {job for job in started if now - self._last_seen[job] > SQUEUE_SECONDS}
        kept = [job for job in cluster.worker_spec if job not in gone]
        wanted = min(math.ceil(self._wanted / size), self._most // size)
        waiting = [job for job in reversed(kept) if job not in started]
        idle = [job for job in kept if now - self._last_busy.get(job, now) > IDLE_SECONDS]
        for job in gone.union((waiting + idle)[: max(0, len(kept) - wanted)]):
            cluster.worker_spec.pop(job, None)
        await cluster
        while len(cluster.worker_spec) < wanted and not self._closed.is_set():
            await self._submit()

    def _observe(self, now: float) -> None:
        workers = {worker.name: worker for worker in self._cluster.scheduler.workers.values()}
        for job in self._cluster.worker_spec:
            own = [workers[job + end] for end in self._suffixes if job + end in workers]
            if own:
                self._last_seen[job] = now
                if job not in self._last_busy or any(worker.processing for worker in own):
                    self._last_busy[job] = now

    async def _submit(self) -> None:
        cluster = self._cluster
        cluster._i += 1  # Dask would reuse the name of the job that was just lost.
        spec = cluster.new_worker_spec()
        cluster.worker_spec.update(spec)
        try:
            await cluster._correct_state()
        except Exception:
            # Dask keeps a job that the queue refused, and submits it again when it closes.
            (job,) = spec
            del cluster.worker_spec[job]
            if refused := cluster.workers.pop(job, None):
                cluster._created.discard(refused)
            raise

    async def _left_the_queue(self) -> set[str]:
        is_slurm = self._cluster.job_cls.config_name == "slurm"
        if not is_slurm or time.monotonic() - self._last_squeue < SQUEUE_SECONDS:
            return set()
        self._last_squeue = time.monotonic()
        jobs = dict(self._cluster.workers)
        squeue = await asyncio.create_subprocess_exec(
            *("squeue", "--noheader", "--all", "--format=%A", f"--user={getpass.getuser()}"),
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
        )
        listed = (await squeue.communicate())[0].decode().split()
        if squeue.returncode:  # A busy controller says nothing about the jobs.
            return set()
        return {name for name, job in jobs.items() if job.job_id not in listed}

    def _note_false_start(self) -> None:
        self._false_starts += 1
        if self._false_starts >= MAX_FALSE_STARTS:
            logs = self._cluster.new_spec["options"]["log_directory"]
            raise InputError(
                f"Jobs keep ending before a worker connects: read their logs in {logs}. If they "
                "cannot reach this machine, set interface under [options] in the cluster file."
            )
