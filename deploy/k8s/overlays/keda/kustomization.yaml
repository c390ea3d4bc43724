# Scales the coders and the runners on their queues. KEDA must be installed, in the namespace `keda`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: paperlathe
resources:
  - ../../base
  - scaling.yaml
patches:
  # Otherwise each apply would undo the autoscaler's count.
  - target: {kind: Deployment, name: coder|runner}
    patch: |-
      - {op: remove, path: /spec/replicas}
