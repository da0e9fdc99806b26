# One image for Prefect's server and worker and for Dask, so that their versions agree.
#     docker build -f deploy/Dockerfile -t tsdiff .
FROM python:3.12-slim

ENV DO_NOT_TRACK=1 \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    PREFECT_SERVER_UI_STATIC_DIRECTORY=/home/tsdiff/ui \
    PYTHONUNBUFFERED=1

COPY pyproject.toml constraints.txt README.md /source/
COPY tsdiff /source/tsdiff
COPY flows /source/flows
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && rm -r /source \
    && useradd --create-home --uid 1000 tsdiff

WORKDIR /opt/tsdiff
COPY flows flows
COPY deploy/prefect deploy/prefect
COPY deploy/dask.yaml /etc/dask/tsdiff.yaml
USER 1000
