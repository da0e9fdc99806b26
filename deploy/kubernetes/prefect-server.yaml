apiVersion: v1
kind: Service
metadata:
  name: prefect-server
spec:
  selector: { app: prefect-server }
  ports:
    - port: 4200
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: prefect-server
spec:
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: prefect-server }
  template:
    metadata:
      labels: { app: prefect-server }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: { runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000 }
      containers:
        - name: server
          image: tsdiff
          command: [prefect, server, start, --host, 0.0.0.0]
          env:
            - name: PREFECT_SERVER_API_AUTH_STRING
              valueFrom:
                secretKeyRef: { name: tsdiff, key: PREFECT_API_AUTH_STRING }
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: { name: tsdiff, key: POSTGRES_PASSWORD }
            - name: PREFECT_SERVER_DATABASE_CONNECTION_URL
              value: postgresql+asyncpg://prefect:$(POSTGRES_PASSWORD)@postgres/prefect
            - name: PREFECT_SERVER_UI_API_URL
              value: /api
          readinessProbe:
            httpGet: { path: /api/health, port: 4200 }
          resources:
            requests: { cpu: 500m, memory: 1Gi }
