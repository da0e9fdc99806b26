apiVersion: v1
kind: Service
metadata:
  name: dask-scheduler
spec:
  selector: { app: dask-scheduler }
  ports:
    - port: 8786
---
# For the dashboard: kubectl -n tsdiff port-forward deployment/dask-scheduler 8787
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dask-scheduler
spec:
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: dask-scheduler }
  template:
    metadata:
      labels: { app: dask-scheduler }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: { runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000 }
      containers:
        - name: scheduler
          image: tsdiff
          command: [dask, scheduler, --protocol, tls, --dashboard-address, "127.0.0.1:8787"]
          resources:
            requests: { cpu: "1", memory: 1Gi }
          volumeMounts:
            - { name: dask-tls, mountPath: /run/dask, readOnly: true }
      volumes:
        - name: dask-tls
          secret: { secretName: dask-tls, defaultMode: 288 } # 0440
---
# Scale this at any time, also during a run.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dask-worker
spec:
  replicas: 4
  selector:
    matchLabels: { app: dask-worker }
  template:
    metadata:
      labels: { app: dask-worker }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: { runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000 }
      containers:
        - name: worker
          image: tsdiff
          command: [dask, worker, "tls://dask-scheduler:8786", --nworkers, "4", --nthreads, "1"]
          args: [--no-dashboard, --dashboard-address, "127.0.0.1:0"]
          resources:
            requests: { cpu: "4", memory: 4Gi }
          volumeMounts:
            - { name: dask-tls, mountPath: /run/dask, readOnly: true }
      volumes:
        - name: dask-tls
          secret: { secretName: dask-tls, defaultMode: 288 } # 0440
