#!/bin/sh
# Write new passwords and Dask's key to a folder (default: deploy/secrets) that only you can open.
set -eu
folder=${1:-$(dirname "$0")/secrets}
mkdir -m 700 "$folder" # It fails if the folder exists: a database keeps its first password.
cd "$folder"

cat >passwords.env <<END
POSTGRES_PASSWORD=$(openssl rand -hex 24)
PREFECT_API_AUTH_STRING=admin:$(openssl rand -hex 24)
AWS_ACCESS_KEY_ID=$(openssl rand -hex 10)
AWS_SECRET_ACCESS_KEY=$(openssl rand -hex 24)
END
chmod 600 passwords.env

# A container's user must be able to read these; the folder above keeps others out.
mkdir dask
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 825 \
    -subj /CN=tsdiff -keyout dask/dask.key -out dask/dask.crt
chmod -R a+rX dask
echo "Wrote $folder. The UI's login is PREFECT_API_AUTH_STRING in passwords.env."
