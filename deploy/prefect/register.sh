#!/bin/sh
# Create or update the work pool, the deployments and the automation on the server at
# PREFECT_API_URL. Running it again is safe.
set -eu
: "${PREFECT_API_URL:?set it to the address of the server, ending in /api}"
export DO_NOT_TRACK=1
cd "$(dirname "$0")/../.."

prefect work-pool inspect tsdiff >/dev/null 2>&1 || prefect work-pool create tsdiff --type process
prefect --no-prompt deploy --all --prefect-file deploy/prefect/prefect.yaml
prefect automation inspect tsdiff-crash-dead-runs >/dev/null 2>&1 ||
    prefect automation create --from-file deploy/prefect/crash-dead-runs.yaml
