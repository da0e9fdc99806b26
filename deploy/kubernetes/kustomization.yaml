# Build and push deploy/Dockerfile, name the image below, set the store in prefect-worker.yaml, then:
#     deploy/make-secrets.sh        (and put your S3 keys in passwords.env)
#     kubectl create namespace tsdiff
#     kubectl -n tsdiff create secret generic tsdiff --from-env-file deploy/secrets/passwords.env
#     kubectl -n tsdiff create secret generic dask-tls --from-file deploy/secrets/dask
#     kubectl apply -k deploy/kubernetes
#     kubectl -n tsdiff port-forward service/prefect-server 4200
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tsdiff
images:
  - name: tsdiff
    newName: registry.example.com/tsdiff
    newTag: 0.1.0
resources:
  - postgres.yaml
  - prefect-server.yaml
  - prefect-worker.yaml
  - dask.yaml
  - network-policy.yaml
