# Workers that keep nothing: each pod has a new name, and leaves for good. Sets and jobs ask for them by the pool batch.
apiVersion: apps/v1
kind: Deployment
metadata: {name: batch}
spec:
  replicas: 2
  # A new pod is ready before an old one is told to go.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app: batch}
  template:
    metadata:
      labels: {app: batch}
    spec:
      # It serves on for up to 20 s while its replicas move, and gives its commands 10 s to stop.
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: batch}
      containers:
        - name: worker
          # Your own image, with coordctl copied into it.
          image: coordinator
          command:
            - coordctl
            - worker
            - --name=$(POD_NAME)
            - --on-exit=leave
            - --address=$(POD_IP):9000
            - --label=host=$(NODE_NAME)
            - --pool=batch
            - --capacity=cpu=1,memory=1Gi
            - --endpoints=https://coordinator-0.coordinator:2379,https://coordinator-1.coordinator:2379,https://coordinator-2.coordinator:2379
            - --cacert=/etc/tls/ca.pem
            - --cert=/etc/tls/own.pem
            - --key=/etc/tls/own.key
            - --http=0.0.0.0:8080
            - --http-cert-file=/etc/tls/own.pem
            - --http-key-file=/etc/tls/own.key
            - --http-trusted-ca-file=/etc/tls/viewers.pem
            - --wait-ready
            - --
            # Your program, in place of this one.
            - sh
            - -c
            - |
              if [ -n "$COORD_JOB" ]; then exec echo "task $COORD_INDEX of $COORD_JOB"; fi
              echo ready >&3
              while sleep 3600; do :; done
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /livez, port: http, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 1, memory: 1Gi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: tls, mountPath: /etc/tls, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tls, secret: {secretName: batch-tls, defaultMode: 0440}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: batch}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: batch}
