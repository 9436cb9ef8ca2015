# Three coordinators, each with an embedded etcd member.
apiVersion: v1
kind: Service
metadata: {name: coordinator}
spec:
  clusterIP: None
  # None is ready until a majority have found each other by these names.
  publishNotReadyAddresses: true
  selector: {app: coordinator}
  ports:
    - {name: clients, port: 2379}
    - {name: peers, port: 2380}
    - {name: http, port: 8080}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: coordinator}
spec:
  # To change this, see "Members" in docs/production.md.
  replicas: 3
  serviceName: coordinator
  # All start together, or the first would wait for ever for a majority. Updates still go one at a time.
  podManagementPolicy: Parallel
  # A pod comes back at a new address, which the others must have from DNS before the next one goes.
  minReadySeconds: 30
  selector:
    matchLabels: {app: coordinator}
  template:
    metadata:
      labels: {app: coordinator}
    spec:
      terminationGracePeriodSeconds: 30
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
            matchLabels: {app: coordinator}
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: coordinator}
      containers:
        - name: coordinator
          image: coordinator
          command:
            - coordinator
            - --name=$(POD_NAME)
            # Others can use the top of a volume, so the data has a folder inside it.
            - --data-dir=/var/lib/coordinator/data
            - --initial-cluster=coordinator-0=https://coordinator-0.coordinator:2380,coordinator-1=https://coordinator-1.coordinator:2380,coordinator-2=https://coordinator-2.coordinator:2380
            # Make this "existing" once all three have been ready, so that one that loses its volume can be replaced.
            - --initial-cluster-state=new
            - --listen-client-urls=https://0.0.0.0:2379
            - --advertise-client-urls=https://$(POD_NAME).coordinator:2379
            - --cert-file=/etc/tls/own.pem
            - --key-file=/etc/tls/own.key
            - --trusted-ca-file=/etc/tls/ca.pem
            - --client-cert-auth
            - --listen-peer-urls=https://0.0.0.0:2380
            - --peer-cert-file=/etc/tls/own.pem
            - --peer-key-file=/etc/tls/own.key
            - --peer-trusted-ca-file=/etc/tls/ca.pem
            - --peer-cert-allowed-cn=coordinator
            - --http=0.0.0.0:8080
            - --http-cert-file=/etc/tls/own.pem
            - --http-key-file=/etc/tls/own.key
            - --http-trusted-ca-file=/etc/tls/viewers.pem
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          ports:
            - {name: clients, containerPort: 2379}
            - {name: peers, containerPort: 2380}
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
            requests: {cpu: 500m, memory: 1Gi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: data, mountPath: /var/lib/coordinator}
            - {name: tls, mountPath: /etc/tls, readOnly: true}
      volumes:
        - {name: tls, secret: {secretName: coordinator-tls, defaultMode: 0440}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 8Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: coordinator}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: coordinator}
