apiVersion: v1
kind: Service
metadata:
  name: bakefarm
spec:
  selector: {app.kubernetes.io/name: bakefarm-server}
  ports:
    - {name: http, port: 8420, targetPort: http}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: bakefarm-server
spec:
  # SQLite has one writer.
  replicas: 1
  serviceName: bakefarm
  selector:
    matchLabels: {app.kubernetes.io/name: bakefarm-server}
  template:
    metadata:
      labels: {app.kubernetes.io/name: bakefarm-server}
    spec:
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
        - name: server
          image: bakefarm
          command: [bakefarm-server, --data=/data/farm, "--listen=0.0.0.0:8420", --workers=0]
          ports:
            - {name: http, containerPort: 8420}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 600
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: scratch, emptyDir: {}}
  volumeClaimTemplates:
    # A block device, not NFS.
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 200Gi}
