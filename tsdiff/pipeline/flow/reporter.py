"""All talk with Prefect's server while a sweep runs. It has a thread, so an outage stalls none."""

import contextvars
import threading
from contextlib import suppress
from typing import Self
from uuid import UUID

from prefect import get_run_logger
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate
from prefect.context import FlowRunContext

from tsdiff.pipeline.course import Course
from tsdiff.pipeline.flow import artifacts
from tsdiff.pipeline.flow.artifacts import Artifact

POLL_SECONDS = 1.0
# Each update is also an event in the server's database, and a sweep may run for days.
POLLS_AN_UPDATE = 5
LAST_UPDATE_SECONDS = 10.0


class Reporter:
    """Shows a course's progress and failures as artifacts, and may stop it on Cancel."""

    def __init__(self, course: Course, *, asks_for_cancel: bool) -> None:
        context = FlowRunContext.get()
        assert context
        assert context.flow_run
        self._flow_run = context.flow_run
        self._log = get_run_logger()
        self._course, self._asks_for_cancel = course, asks_for_cancel
        self._logged = 0
        self._wanted: dict[str, Artifact] = {}
        self._sent: dict[str, tuple[UUID, Artifact]] = {}
        self._closing = threading.Event()
        in_this_flow = contextvars.copy_context().run
        self._thread = threading.Thread(target=in_this_flow, args=[self._report], daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join(LAST_UPDATE_SECONDS)

    def show(self, artifact: Artifact) -> None:
        self._wanted[artifact.key] = artifact

    def _look(self) -> None:
        course = self._course
        if course.latest:
            self.show(artifacts.progress(course.latest))
        if course.dashboard:
            self.show(artifacts.dashboard(course.dashboard))
        if first := course.run.failures[: artifacts.MOST_FAILURES]:
            self.show(artifacts.failures(first, len(course.run.failures)))
            for failure in first[self._logged :]:
                self._log.error("The cell %s failed: %s", *failure)  # Prefect queues its logs.
            self._logged = len(first)

    def _report(self) -> None:
        with get_client(sync_client=True) as client:
            polls = 0
            while not self._closing.wait(POLL_SECONDS):
                with suppress(Exception):  # The next poll makes up for whatever was missed.
                    self._heed_cancel(client)
                    self._send(client, updates=polls % POLLS_AN_UPDATE == 0)
                polls += 1
            with suppress(Exception):
                self._send(client, updates=True)

    def _heed_cancel(self, client: SyncPrefectClient) -> None:
        if self._asks_for_cancel:
            state = client.read_flow_run(self._flow_run.id).state
            if state and (state.is_cancelling() or state.is_cancelled()):
                self._course.stop.set()

    def _send(self, client: SyncPrefectClient, updates: bool) -> None:
        self._look()
        for key, artifact in self._wanted.copy().items():
            if key not in self._sent:
                request = ArtifactCreate(**artifact._asdict(), flow_run_id=self._flow_run.id)
                self._sent[key] = client.create_artifact(request).id, artifact
            elif updates and artifact != self._sent[key][1]:
                identity = self._sent[key][0]
                update = ArtifactUpdate(data=artifact.data, description=artifact.description)
                client.update_artifact(identity, update)
                self._sent[key] = identity, artifact
