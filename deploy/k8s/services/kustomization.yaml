# Paperlathe's own services, with no NATS or S3. Apply ../base or an overlay.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: paperlathe
resources:
  - namespace.yaml
  - deployments.yaml
  - gateway.yaml
  - budgets.yaml
  - network.yaml
patches:
  - path: pod.yaml
    target: {kind: Deployment}
  - path: runner-disk.yaml
    target: {kind: Deployment, name: "(gpu-)?runner"}
configMapGenerator:
  - name: settings
    literals:
      - PAPERLATHE_DRAIN=20
      - PAPERLATHE_NATS_REPLICAS=3
