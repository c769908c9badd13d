# One daemon on each node that is labelled trackswitch=enabled.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: trackswitch
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: trackswitch}
  minReadySeconds: 30
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: {app.kubernetes.io/name: trackswitch}
    spec:
      nodeSelector: {trackswitch: enabled}
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 10
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: trackswitch
          image: trackswitch
          args: [run, --config, /boxes/$(NODE).toml]
          env:
            - name: NODE
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          # No CPU limit: throttling would add latency, and the daemon sheds load by itself.
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          # Run inside the pod, so that the metrics can stay on loopback.
          startupProbe:
            exec:
              command: [python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:9556/healthz')"]
            periodSeconds: 5
            timeoutSeconds: 10
            failureThreshold: 24
          livenessProbe:
            exec:
              command: [python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:9556/healthz')"]
            periodSeconds: 30
            timeoutSeconds: 10
          volumeMounts:
            - {name: boxes, mountPath: /boxes, readOnly: true}
            - {name: secrets, mountPath: /etc/trackswitch, readOnly: true}
            - {name: state, mountPath: /var/lib/trackswitch}
            - {name: cache, mountPath: /var/cache/trackswitch}
      volumes:
        - name: boxes
          configMap: {name: boxes}
        - name: secrets
          hostPath: {path: /etc/trackswitch, type: Directory}
        - name: state
          hostPath: {path: /var/lib/trackswitch, type: Directory}
        - name: cache
          hostPath: {path: /var/cache/trackswitch, type: Directory}
