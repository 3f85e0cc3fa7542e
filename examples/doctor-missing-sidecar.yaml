# Pods in two namespaces cannot start. The cause is three links away: the repo-server lacks a plugin's sidecar.
#   kubectl argo-doctor -f examples/doctor-missing-sidecar.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cmp-cm, namespace: argocd}
data:
  sops.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: ConfigManagementPlugin
    metadata:
      name: sops
    spec:
      generate:
        command: [sh, -ec, 'for f in *.enc.yaml; do echo ---; sops -d "$f"; done']
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
  namespace: argocd
  labels:
    app.kubernetes.io/component: repo-server
    app.kubernetes.io/part-of: argocd
    helm.sh/chart: argo-cd-10.1.1
  annotations: {meta.helm.sh/release-name: argocd, meta.helm.sh/release-namespace: argocd}
spec:
  selector: {matchLabels: {app.kubernetes.io/name: argocd-repo-server}}
  template:
    spec:
      containers:
        - name: repo-server
          image: argoproj/argocd:v3.4.3
          volumeMounts: [{name: plugins, mountPath: /home/argocd/cmp-server/plugins}]
      volumes: [{name: plugins, emptyDir: {}}]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: secrets, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://git.example.com/platform.git", path: secrets, plugin: {name: sops}}
  destination: {server: "https://kubernetes.default.svc", namespace: monitoring}
status:
  sync: {status: Unknown}
  health: {status: Healthy}
  conditions:
    - type: ComparisonError
      message: >-
        Failed to load target state: failed to generate manifest for source 1 of 1: rpc error: code = Unknown desc =
        CMP processing failed for application "secrets": could not find cmp-server plugin with name "sops" supporting
        the given repository: dial unix /home/argocd/cmp-server/plugins/sops.sock: connect: no such file or directory
---
apiVersion: v1
kind: Pod
metadata: {name: grafana-0, namespace: monitoring}
status:
  containerStatuses:
    - name: grafana
      state: {waiting: {reason: CreateContainerConfigError, message: secret "grafana-admin" not found}}
---
apiVersion: v1
kind: Pod
metadata: {name: checkout-5d9f7-k2x8p, namespace: shop}
status:
  containerStatuses:
    - name: checkout
      state: {waiting: {reason: CreateContainerConfigError, message: secret "database" not found}}
