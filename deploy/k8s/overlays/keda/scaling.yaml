apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: coder
spec:
  scaleTargetRef: {name: coder}
  minReplicaCount: 1
  maxReplicaCount: 16
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # A coder that stops hands back its steps, and their calls in flight are paid for twice.
        scaleDown:
          stabilizationWindowSeconds: 600
          policies:
            - {type: Pods, value: 1, periodSeconds: 60}
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats.paperlathe.svc:8222
        account: $G
        stream: jobs
        consumer: code_ready
        # Steps, queued or running, for each coder.
        lagThreshold: "8"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: runner
spec:
  scaleTargetRef: {name: runner}
  minReplicaCount: 1
  maxReplicaCount: 16
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # A runner that stops hands back its runs, which lose the work since their checkpoints.
        scaleDown:
          stabilizationWindowSeconds: 600
          policies:
            - {type: Pods, value: 1, periodSeconds: 300}
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats.paperlathe.svc:8222
        account: $G
        stream: jobs
        consumer: run_ready
        # Runs, queued or running, for each runner.
        lagThreshold: "2"
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: keda
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: nats}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: keda}
      ports: [{port: 8222}]
