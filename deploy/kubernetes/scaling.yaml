# One worker for every four chunks that wait. The metric is the server's, by way of Prometheus and
# its adapter. Without them, delete this and use `kubectl scale`.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: bakefarm-worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: bakefarm-worker}
  minReplicas: 1
  maxReplicas: 20
  metrics:
    - type: External
      external:
        metric: {name: bakefarm_chunks_queued}
        target: {type: AverageValue, averageValue: "4"}
  behavior:
    scaleUp:
      policies:
        - {type: Pods, value: 20, periodSeconds: 15}
    # The queue is empty for a moment between a job's stages.
    scaleDown:
      stabilizationWindowSeconds: 600
