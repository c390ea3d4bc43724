# What differs between the services. pod.yaml adds the rest.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: gateway}
    spec:
      containers:
        - name: paperlathe
          args: [worker, gateway, --host, 0.0.0.0, --port, "8000"]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: storage}
            - secretRef: {name: tokens}
          lifecycle:
            # Keeps answering until the Service has stopped sending requests here.
            preStop: {exec: {command: [sleep, "5"]}}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {cpu: "2", memory: 1Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ingest
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: ingest}
  template:
    metadata:
      labels: {app.kubernetes.io/name: ingest, paperlathe/internet: "true"}
    spec:
      containers:
        - name: paperlathe
          args: [worker, ingest, --host, 0.0.0.0, --port, "8000"]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: storage}
          env:
            - {name: PAPERLATHE_READ_SLOTS, value: "2"}
            - {name: PAPERLATHE_READ_MEMORY_MB, value: "2048"}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {cpu: "2", memory: 5Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: segmenter
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: segmenter}
  template:
    metadata:
      labels: {app.kubernetes.io/name: segmenter}
    spec:
      containers:
        - name: paperlathe
          args: [worker, segmenter, --host, 0.0.0.0, --port, "8000"]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: storage}
          resources:
            requests: {cpu: 50m, memory: 192Mi}
            limits: {cpu: "2", memory: 1Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: miner
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: miner}
  template:
    metadata:
      labels: {app.kubernetes.io/name: miner, paperlathe/internet: "true"}
    spec:
      containers:
        - name: paperlathe
          args: [worker, miner, --host, 0.0.0.0, --port, "8000"]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: storage}
            - secretRef: {name: github, optional: true}
            - secretRef: {name: search, optional: true}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {cpu: "2", memory: 2Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: planner
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: planner}
  template:
    metadata:
      labels: {app.kubernetes.io/name: planner, paperlathe/internet: "true"}
    spec:
      containers:
        - name: paperlathe
          args: [worker, planner, --host, 0.0.0.0, --port, "8000"]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: storage}
            - secretRef: {name: models}
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {cpu: "2", memory: 2Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: coder
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: coder}
  template:
    metadata:
      labels: {app.kubernetes.io/name: coder, paperlathe/internet: "true"}
    spec:
      containers:
        - name: paperlathe
          args: [worker, coder, --host, 0.0.0.0, --port, "8000"]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: storage}
            - secretRef: {name: models}
          env:
            # One sandbox runs for each core of the limit, and both must fit in the memory.
            - {name: PAPERLATHE_SANDBOX_MEMORY_MB, value: "3072"}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {cpu: "2", memory: 8Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: researcher
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: researcher}
  template:
    metadata:
      labels: {app.kubernetes.io/name: researcher, paperlathe/internet: "true"}
    spec:
      containers:
        - name: paperlathe
          args: [worker, researcher, --host, 0.0.0.0, --port, "8000"]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: storage}
            - secretRef: {name: models}
            - secretRef: {name: search, optional: true}
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {cpu: "2", memory: 2Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: runner
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: runner}
  template:
    metadata:
      labels: {app.kubernetes.io/name: runner, paperlathe/internet: "true"}
    spec:
      containers:
        - name: paperlathe
          args: [worker, runner, --host, 0.0.0.0, --port, "8000"]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: storage}
            - secretRef: {name: hubs, optional: true}
          env:
            # Two runs at once, and both must fit in the memory.
            - {name: PAPERLATHE_RUN_CORES, value: "2"}
            - {name: PAPERLATHE_RUN_MEMORY_MB, value: "7168"}
          resources:
            # A budget counts seconds, so a run's cores are not shared.
            requests: {cpu: "4", memory: 16Gi}
            limits: {cpu: "4", memory: 16Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gpu-runner
spec:
  # The component ../components/gpu turns these on.
  replicas: 0
  selector:
    matchLabels: {app.kubernetes.io/name: gpu-runner}
  template:
    metadata:
      labels: {app.kubernetes.io/name: gpu-runner, paperlathe/internet: "true"}
    spec:
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: paperlathe
          args: [worker, runner, --host, 0.0.0.0, --port, "8000"]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: storage}
            - secretRef: {name: hubs, optional: true}
          env:
            - {name: PAPERLATHE_RUNNER_QUEUE, value: gpu}
            - {name: PAPERLATHE_RUN_MEMORY_MB, value: "22528"}
            - {name: PAPERLATHE_ENVIRONMENTS_MB, value: "20480"}
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: compute}
          resources:
            requests: {cpu: "4", memory: 24Gi}
            limits: {cpu: "4", memory: 24Gi, nvidia.com/gpu: 1}
