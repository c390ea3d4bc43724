apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gateway
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: gateway}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ingest
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: ingest}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: segmenter
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: segmenter}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: miner
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: miner}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: planner
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: planner}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: coder
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: coder}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: researcher
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: researcher}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: runner
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: runner}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gpu-runner
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: gpu-runner}
