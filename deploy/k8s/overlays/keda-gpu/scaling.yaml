apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: gpu-runner
spec:
  scaleTargetRef: {name: gpu-runner}
  minReplicaCount: 0
  maxReplicaCount: 4
  cooldownPeriod: 600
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
        consumer: gpu_run_ready
        # Runs, queued or running, for each runner.
        lagThreshold: "1"
