# Run ./certificates.sh, name your image below, and then: kubectl apply -k .
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: coordinator
resources: [namespace.yaml, coordinators.yaml, roles.yaml, workers-statefulset.yaml, workers-deployment.yaml]
images:
  - {name: coordinator, newName: registry.example/coordinator, newTag: v0.0.0}
# A Secret's name follows its content, so renewing a certificate rolls the pods that use it.
secretGenerator:
  - {name: coordinator-tls, files: [tls/ca.pem, own.pem=tls/coordinator.pem, own.key=tls/coordinator.key, viewers.pem=tls/viewers/ca.pem]}
  - {name: store-tls, files: [tls/ca.pem, own.pem=tls/store.pem, own.key=tls/store.key, viewers.pem=tls/viewers/ca.pem]}
  - {name: batch-tls, files: [tls/ca.pem, own.pem=tls/batch.pem, own.key=tls/batch.key, viewers.pem=tls/viewers/ca.pem]}
  - {name: root-tls, files: [tls/ca.pem, own.pem=tls/root.pem, own.key=tls/root.key]}
