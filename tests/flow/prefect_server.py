"""A real Prefect server for a test, and its HTTP API."""

import sqlite3
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx

from tests.clusters.processes import Running, environment, eventually, free_port

PASSWORD = "tester:c0rrect-h0rse"
QUICK = "replicates = 600\nexact = false\ncoupled = false\n[grid]\ngamma = [0.25, 0.125, 0.0625]\n"
# This takes hours.
ENDLESS = (
    "replicates = 1000000\nlimit_replicates = 600\nexact = false\ncoupled = false\n"
    "[grid]\ngamma = [0.25, 1e-7]\n"
)


class Api:
    def __init__(self, url: str, password: str | None = None):
        self.url = url
        auth = tuple(password.split(":")) if password else None
        self.http = httpx.Client(base_url=f"{url}/api", auth=auth, timeout=60, trust_env=False)

    def get(self, path: str):
        return self._answer("GET", path)

    def post(self, path: str, **body):
        return self._answer("POST", path, json=body)

    def _answer(self, method: str, path: str, **options):
        """A server whose database is locked answers 503, which Prefect's client also retries."""

        def answered():
            response = self.http.request(method, path, **options)
            return response.status_code != 503 and response

        return eventually(answered).raise_for_status().json()

    def is_up(self) -> bool:
        with suppress(httpx.TransportError):
            return self.http.get("/health").is_success
        return False

    def named(self, part: str) -> dict:
        """The one flow run whose name holds this."""
        where = {"name": {"like_": part}}
        (run,) = eventually(lambda: self.post("/flow_runs/filter", flow_runs=where))
        return run

    def state(self, run: dict) -> str:
        return self.get(f"/flow_runs/{run['id']}")["state_name"]

    def set_state(self, run: dict, state: str, **more) -> None:
        self.post(f"/flow_runs/{run['id']}/set_state", state={"type": state}, **more)

    def ending(self, run: dict, seconds: float = 120) -> str:
        endings = {"Completed", "Failed", "Cancelled", "Crashed"}
        return eventually(lambda: endings & {self.state(run)}, seconds).pop()

    def of(self, run: dict, kind: str) -> list[dict]:
        if kind == "logs":
            return self.post("/logs/filter", logs={"flow_run_id": {"any_": [run["id"]]}})
        return self.post(f"/{kind}/filter", flow_runs={"id": {"any_": [run["id"]]}})

    def artifacts(self, run: dict) -> dict[str, dict]:
        return {artifact["key"]: artifact for artifact in self.of(run, "artifacts")}

    def wait_until_computing(self, run: dict) -> None:
        eventually(lambda: "core" in self.artifacts(run).get("progress", {}).get("description", ""))


@contextmanager
def started(folder: Path):
    """Yields the API, the environment of a client, and the server's process."""
    port = free_port()
    api = Api(f"http://127.0.0.1:{port}", PASSWORD)
    env = environment(folder, PREFECT_API_URL=f"{api.url}/api", PREFECT_API_AUTH_STRING=PASSWORD)
    own = {"PREFECT_SERVER_API_AUTH_STRING": PASSWORD, "PREFECT_SERVER_UI_API_URL": "/api"}
    command = ("prefect", "server", "start", "--host", "127.0.0.1", "--port", port)
    with Running(*command, folder=folder, env=env | own) as server, api.http:
        eventually(api.is_up)
        yield api, env, server


def recorded(folder: Path, query: str) -> list[tuple]:
    """What a temporary server left in its database."""
    with closing(sqlite3.connect(folder / "prefect/prefect.db")) as database:
        return database.execute(query).fetchall()
