# Makes the accounts, and turns authentication on. Until it has run, any certificate from the authority may do anything.
apiVersion: batch/v1
kind: Job
metadata: {name: roles}
spec:
  backoffLimit: 20
  # A Job cannot be changed, so this one goes once it has ended, and the next apply runs it again.
  ttlSecondsAfterFinished: 60
  template:
    spec:
      restartPolicy: OnFailure
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: roles
          image: coordinator
          command:
            - coordctl
            - roles
            - --endpoints=https://coordinator-0.coordinator:2379,https://coordinator-1.coordinator:2379,https://coordinator-2.coordinator:2379
            - --cacert=/etc/tls/ca.pem
            - --cert=/etc/tls/own.pem
            - --key=/etc/tls/own.key
            - --dial-timeout=5m
            - --command-timeout=1m
            - --certificates
            - --enable
            # The workers may be running by now, and have their certificates.
            - --force
            # Root's password goes with the pod. Root logs in by certificate too.
            - --passwords=/tmp/passwords
            - operator=ops
            - fleet=store,batch
          resources:
            requests: {cpu: 10m, memory: 64Mi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: tls, mountPath: /etc/tls, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tls, secret: {secretName: root-tls, defaultMode: 0440}}
        - {name: tmp, emptyDir: {}}
