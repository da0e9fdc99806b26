# Dask in the image: every connection needs a certificate from make-secrets.sh.
distributed:
  comm:
    default-scheme: tls
    require-encryption: true
    tls:
      ca-file: /run/dask/dask.crt
      client: &own
        cert: /run/dask/dask.crt
        key: /run/dask/dask.key
      scheduler: *own
      worker: *own
