apiVersion: apps/v1
kind: Deployment
metadata:
  name: bakefarm-worker
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: bakefarm-worker}
  # The old build is of no use to a new server.
  strategy: {type: Recreate}
  template:
    metadata:
      labels: {app.kubernetes.io/name: bakefarm-worker}
    spec:
      # Time to finish a chunk after SIGTERM.
      terminationGracePeriodSeconds: 300
      automountServiceAccountToken: false
      # These would set variables named BAKEFARM_*.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: bakefarm
          command: [bakefarm-worker, "--server=http://bakefarm:8420"]
          env:
            - name: BAKEFARM_TOKEN
              valueFrom:
                secretKeyRef: {name: bakefarm-worker, key: token}
          # The worker takes its threads and its memory from these limits.
          resources:
            limits: {cpu: "8", memory: 16Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: scratch, emptyDir: {sizeLimit: 30Gi}}
---
# Workers open no port.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: bakefarm-worker
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: bakefarm-worker}
  policyTypes: [Ingress]
