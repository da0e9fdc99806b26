"""A flow run that a command, script or notebook starts. The sweep does not wait for Prefect.

The flow has a thread of its own. The caller's thread takes Ctrl-C, and stops waiting for a
server that does not answer.
"""

import contextvars
import json
import sys
import threading
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import PurePath
from typing import Any, Self

from tsdiff.pipeline.course import Course
from tsdiff.pipeline.flow.server import NoServerError
from tsdiff.pipeline.flow.session import session
from tsdiff.pipeline.spec import Spec

START_SECONDS = 30
PLOT_SECONDS = 60
FINISH_SECONDS = 8
# Prefect refuses parameters over 512 KiB, and a spec holds its data.
MOST_PARAMETER_BYTES = 100_000


def record(course: Course) -> None:
    """See that the course starts, and follow it in a flow run while the server allows."""
    try:
        with session(meanwhile=course.start), _Recording(course) as recording:
            recording.begin()
            course.outcome.result()
    except NoServerError as error:
        print(f"This run is not recorded in Prefect: {error}.", file=sys.stderr)


class _Recording:
    def __init__(self, course: Course) -> None:
        self._course = course
        # Either the flow completes this or the caller cancels it.
        self._began: Future[None] = Future()
        self._followed: Future[None] = Future()
        self._recorded: Future[None] = Future()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._began.cancel():
            return
        self._course.finish()
        wait([self._followed, self._recorded], PLOT_SECONDS, "FIRST_COMPLETED")
        wait([self._recorded], FINISH_SECONDS)
        if not self._recorded.done() or self._recorded.exception():
            print("Prefect's server did not record how this run ended.", file=sys.stderr)

    def begin(self) -> None:
        """Raises NoServerError if the flow has not begun, and then it never will."""
        # The context carries the settings, and makes this a subflow of the caller's own flow.
        in_context = contextvars.copy_context().run
        threading.Thread(target=in_context, args=[self._record], daemon=True).start()
        wait([self._began, self._recorded], START_SECONDS, "FIRST_COMPLETED")
        if self._began.cancel():
            raise NoServerError(_why(self._recorded))

    def _record(self) -> None:
        from prefect import flow
        from prefect.flow_engine import run_flow
        from prefect.states import Cancelled

        from tsdiff.pipeline.flow.stages import follow

        run = self._course.run

        @flow(
            name="tsdiff-run",
            flow_run_name=lambda: f"{run.spec.name} → {PurePath(run.location.name).name}",
            validate_parameters=False,
            persist_result=False,
            retries=0,
        )
        def recorded(spec: dict[str, Any], store: str) -> Any:
            """A sweep started from a command, a script or a notebook."""
            if not self._began.set_running_or_notify_cancel():
                return Cancelled(message="The sweep went ahead unrecorded, or was interrupted.")
            self._began.set_result(None)
            return follow(self._course, has_worker=False, followed=self._followed)

        try:
            parameters = {"spec": _abridged(run.spec), "store": run.location.name}
            flow_run = _cancellable_run(recorded, parameters)
            run_flow(recorded, flow_run, parameters, return_type="state")
            self._recorded.set_result(None)
        except BaseException as error:
            self._recorded.set_exception(error)


def _cancellable_run(flow: Any, parameters: dict[str, Any]) -> Any:
    """The UI offers Cancel only for a deployment's runs. None leaves the run to Prefect to make."""
    from prefect import get_client
    from prefect.context import FlowRunContext, TagsContext
    from prefect.exceptions import PrefectHTTPStatusError
    from prefect.states import Pending

    if FlowRunContext.get():  # A subflow ends with its parent.
        return None
    # A server may refuse this user a deployment, and still record a run.
    with get_client(sync_client=True) as client, suppress(PrefectHTTPStatusError):
        deployment = client.create_deployment(
            client.create_flow(flow),
            name="history",
            description="Runs of `tsdiff run` and `tsdiff.sweep`. None can be started here.",
        )
        return client.create_flow_run_from_deployment(
            deployment, parameters=parameters, state=Pending(), tags=TagsContext.get().current_tags
        )
    return None


def _why(recorded: Future[None]) -> str:
    """In our own words: Prefect's repeat the server's address, which may hold a password."""
    error = recorded.exception() if recorded.done() else TimeoutError()
    if status := getattr(getattr(error, "response", None), "status_code", None):
        return f"the server answered {status}; check PREFECT_API_URL and PREFECT_API_AUTH_STRING"
    return f"no usable server at PREFECT_API_URL ({type(error).__name__})"


def _abridged(spec: Spec) -> dict[str, Any]:
    given = spec.model_dump(mode="json", exclude_unset=True)
    if len(json.dumps(given)) <= MOST_PARAMETER_BYTES:
        return given
    return {"name": spec.name, "note": "Too long to show: see the store's attribute `spec`."}
