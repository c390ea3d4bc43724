apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-runner
spec:
  template:
    spec:
      volumes:
        # The caches of resources and environments, and PAPERLATHE_RUN_DISK_MB for each run.
        - {name: home, emptyDir: {sizeLimit: 100Gi}}
        - {name: tmp, emptyDir: {sizeLimit: 25Gi}}
