"""`tsdiff serve`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option


def serve(
    port: Annotated[int, Option(min=0, max=65535, help="On loopback; 0 picks a free one.")] = 4200,
    results: Annotated[str, Option(help="The folder or s3:// address for stores.")] = "results",
    cluster: Annotated[Path | None, Option(help="A cluster file; by default, these cores.")] = None,
    specs: Annotated[
        Path | None,
        Option(exists=True, file_okay=False, help="A folder of specs to offer as studies."),
    ] = None,
) -> None:
    """Start Prefect's UI, from which sweeps can be run, scheduled and watched."""
    from tsdiff.pipeline.flow import serve, server

    def ready(url: str) -> None:
        print(f"The UI is at {url}/deployments\nStores go to {results}. Ctrl-C stops.", flush=True)

    try:
        serve.serve(port=port, results=results, cluster=cluster, specs=specs, ready=ready)
    except server.NoServerError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        pass
