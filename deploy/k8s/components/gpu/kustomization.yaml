# Runs experiments that ask for a GPU. The nodes need NVIDIA's device plugin.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      # The other runners no longer refuse such runs, but leave them for the GPU runners.
      - PAPERLATHE_RUNNER_QUEUE=cpu
replicas:
  - {name: gpu-runner, count: 1}
