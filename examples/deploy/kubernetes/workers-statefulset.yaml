# Workers that keep their names and disks. Give their sets a grace that outlasts a restart, and an update copies nothing.
apiVersion: v1
kind: Service
metadata: {name: store}
spec:
  clusterIP: None
  # Routers call a pod's ready replicas while its others still load.
  publishNotReadyAddresses: true
  selector: {app: store}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: store}
spec:
  replicas: 3
  serviceName: store
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: store}
  template:
    metadata:
      labels: {app: store}
    spec:
      # It serves on for up to 20 s while others take over, and gives its commands 10 s to stop.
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
            matchLabels: {app: store}
      containers:
        - name: worker
          # Your own image, with coordctl copied into it.
          image: coordinator
          command:
            - coordctl
            - worker
            - --name=$(POD_NAME)
            - --address=$(POD_NAME).store:9000
            - --label=host=$(NODE_NAME)
            - --accept-jobs=false
            - --state-dir=/var/lib/store
            - --endpoints=https://coordinator-0.coordinator:2379,https://coordinator-1.coordinator:2379,https://coordinator-2.coordinator:2379
            - --cacert=/etc/tls/ca.pem
            - --cert=/etc/tls/own.pem
            - --key=/etc/tls/own.key
            - --http=0.0.0.0:8080
            - --http-cert-file=/etc/tls/own.pem
            - --http-key-file=/etc/tls/own.key
            - --http-trusted-ca-file=/etc/tls/viewers.pem
            - --wait-ready
            - --follow-roles
            - --
            # Your program, in place of this one.
            - sh
            - -c
            - |
              echo "$COORD_SET/$COORD_PARTITION starts as $COORD_ROLE" | tee "$COORD_STATE_DIR/state"
              echo ready >&3
              while read -r role token <&3; do echo ack >&3; done
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          ports:
            - {name: http, containerPort: 8080}
          # An update goes on to the next pod only when this one's replicas are ready.
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /livez, port: http, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: state, mountPath: /var/lib/store}
            - {name: tls, mountPath: /etc/tls, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tls, secret: {secretName: store-tls, defaultMode: 0440}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: store}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: store}
