# Prefect on PostgreSQL, a Prefect worker, Dask and S3, on one machine.
#     deploy/make-secrets.sh
#     docker compose -f deploy/compose.yaml --env-file deploy/secrets/passwords.env up --build
# The UI is at http://127.0.0.1:4200, and stores are under s3://tsdiff at http://127.0.0.1:8333.
name: tsdiff

x-tsdiff: &tsdiff
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped

x-prefect-client: &prefect-client
  PREFECT_API_URL: http://prefect-server:4200/api
  PREFECT_API_AUTH_STRING: ${PREFECT_API_AUTH_STRING:?run deploy/make-secrets.sh}

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:?run deploy/make-secrets.sh}
  AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?run deploy/make-secrets.sh}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: prefect
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/make-secrets.sh}
    volumes: [postgres:/var/lib/postgresql/data]
    networks: [database]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=prefect]
      interval: 5s
      retries: 20

  prefect-server:
    <<: *tsdiff
    command: prefect server start --host 0.0.0.0
    environment:
      PREFECT_SERVER_API_AUTH_STRING: ${PREFECT_API_AUTH_STRING:?run deploy/make-secrets.sh}
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://prefect:${POSTGRES_PASSWORD}@postgres/prefect
      PREFECT_SERVER_UI_API_URL: /api
    ports: ["127.0.0.1:4200:4200"]
    networks: [default, database]
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:4200/api/health').raise_for_status()"]
      interval: 5s
      retries: 30

  register:
    <<: *tsdiff
    restart: "no"
    command: deploy/prefect/register.sh
    environment: *prefect-client
    depends_on:
      prefect-server: { condition: service_healthy }

  prefect-worker:
    <<: *tsdiff
    command: prefect worker start --pool tsdiff --limit 1
    environment:
      <<: [*prefect-client, *s3-keys]
      AWS_ENDPOINT_URL: http://s3:8333
      AWS_ALLOW_HTTP: "true"
      AWS_REGION: us-east-1
      TSDIFF_RESULTS: s3://tsdiff
      TSDIFF_CLUSTER: /etc/tsdiff/cluster.toml
    volumes:
      - ./secrets/dask:/run/dask:ro
      - ./scheduler.toml:/etc/tsdiff/cluster.toml:ro
    depends_on:
      register: { condition: service_completed_successfully }
      dask-scheduler: { condition: service_started }
      s3: { condition: service_healthy }

  # The dashboard has no password, so it stays on the container's own loopback. To see it at
  # http://127.0.0.1:8787, and let the other containers see it too, set DASK_DASHBOARD=0.0.0.0.
  dask-scheduler:
    <<: *tsdiff
    command: dask scheduler --protocol tls --dashboard-address ${DASK_DASHBOARD:-127.0.0.1}:8787
    ports: ["127.0.0.1:8787:8787"]
    volumes: [./secrets/dask:/run/dask:ro]

  # Workers need neither the store nor its keys.
  dask-worker:
    <<: *tsdiff
    command: >-
      dask worker tls://dask-scheduler:8786 --nworkers ${DASK_WORKERS:-2} --nthreads 1
      --no-dashboard --dashboard-address 127.0.0.1:0
    volumes: [./secrets/dask:/run/dask:ro]
    depends_on: [dask-scheduler]

  # Only the S3 gateway asks for keys, so the rest of SeaweedFS stays on the container's loopback.
  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command: >-
      server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false
      -master.volumeSizeLimitMB=1024 -volume.max=0 -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    environment: *s3-keys
    ports: ["127.0.0.1:8333:8333"]
    volumes: [s3:/data]
    healthcheck:
      test: >-
        echo s3.bucket.list | weed shell | grep -q tsdiff ||
        { echo s3.bucket.create -name tsdiff | weed shell; false; }
      interval: 10s
      retries: 20

networks:
  database:
    internal: true

volumes:
  postgres:
  s3:
