# Two Applications and an ApplicationSet track a branch that was merged and deleted. Try:
#   kubectl argo-repoint -f examples/repoint-deleted-branch.yaml --no-remote
#   kubectl argo-repoint -f examples/repoint-deleted-branch.yaml --no-remote --from release-2 --to main --dry-run
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  project: default
  source:
    repoURL: https://git.example/platform/deploy.git
    targetRevision: release-2
    path: shop
  destination: {name: in-cluster, namespace: shop}
status:
  sync: {status: Unknown}
  conditions:
    - type: ComparisonError
      message: >-
        Failed to load target state: failed to generate manifest for source 1 of 1: rpc error: code = Unknown
        desc = unable to resolve 'release-2' to a commit SHA
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: search, namespace: argocd}
spec:
  project: default
  source:
    repoURL: https://git.example/platform/deploy
    targetRevision: "release-2"
    path: search
  destination: {name: in-cluster, namespace: search}
status:
  sync:
    status: Synced
    revision: 7c1f0a9e5b3d4c2a8f6e1d0b9a7c5e3f2d4b6a80
    comparedTo:
      source: {repoURL: https://git.example/platform/deploy, targetRevision: release-2, path: search}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: tenants, namespace: argocd}
spec:
  generators:
    - git:
        repoURL: https://git.example/platform/deploy.git
        revision: release-2
        directories: [{path: tenants/*}]
  template:
    metadata: {name: "{{path.basename}}"}
    spec:
      project: default
      source:
        repoURL: https://git.example/platform/deploy.git
        targetRevision: main
        path: "{{path}}"
      destination: {name: in-cluster, namespace: "{{path.basename}}"}
