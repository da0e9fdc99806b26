apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster-file
data:
  cluster.toml: |
    scheduler = "tls://dask-scheduler:8786"

    [tls]
    ca_file = "/run/dask/dask.crt"
    cert = "/run/dask/dask.crt"
    key = "/run/dask/dask.key"
---
# A sweep's driver runs in this pod.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: prefect-worker
spec:
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: prefect-worker }
  template:
    metadata:
      labels: { app: prefect-worker }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: { runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000 }
      initContainers:
        - name: register
          image: tsdiff
          command: [deploy/prefect/register.sh]
          env:
            - name: PREFECT_API_URL
              value: http://prefect-server:4200/api
            - name: PREFECT_API_AUTH_STRING
              valueFrom:
                secretKeyRef: { name: tsdiff, key: PREFECT_API_AUTH_STRING }
      containers:
        - name: worker
          image: tsdiff
          command: [prefect, worker, start, --pool, tsdiff, --limit, "1"]
          env:
            - name: TSDIFF_RESULTS
              value: s3://your-bucket/tsdiff
            - name: AWS_REGION
              value: us-east-1
            - name: TSDIFF_CLUSTER
              value: /etc/tsdiff/cluster.toml
            - name: PREFECT_API_URL
              value: http://prefect-server:4200/api
            - name: PREFECT_API_AUTH_STRING
              valueFrom:
                secretKeyRef: { name: tsdiff, key: PREFECT_API_AUTH_STRING }
            - name: AWS_ACCESS_KEY_ID
              valueFrom:
                secretKeyRef: { name: tsdiff, key: AWS_ACCESS_KEY_ID }
            - name: AWS_SECRET_ACCESS_KEY
              valueFrom:
                secretKeyRef: { name: tsdiff, key: AWS_SECRET_ACCESS_KEY }
          resources:
            requests: { cpu: "1", memory: 2Gi }
          volumeMounts:
            - { name: dask-tls, mountPath: /run/dask, readOnly: true }
            - { name: cluster-file, mountPath: /etc/tsdiff }
      volumes:
        - name: dask-tls
          secret: { secretName: dask-tls, defaultMode: 288 } # 0440
        - name: cluster-file
          configMap: { name: cluster-file }
