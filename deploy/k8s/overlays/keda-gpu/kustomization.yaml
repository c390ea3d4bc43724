# ../keda with GPU runners, of which there are none while no run asks for one.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: paperlathe
resources:
  - ../keda
  - scaling.yaml
components:
  - ../../components/gpu
patches:
  - target: {kind: Deployment, name: gpu-runner}
    patch: |-
      - {op: remove, path: /spec/replicas}
