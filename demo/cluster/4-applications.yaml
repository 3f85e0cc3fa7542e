apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web, namespace: argocd}
spec:
  project: default
  source: {repoURL: REPOSITORY, targetRevision: main, path: web}
  destination: {server: "https://kubernetes.default.svc", namespace: shop}
  syncPolicy: {automated: {}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: billing, namespace: argocd}
spec:
  project: default
  source: {repoURL: REPOSITORY, targetRevision: new-invoices, path: billing}
  destination: {server: "https://kubernetes.default.svc", namespace: shop}
  syncPolicy: {automated: {}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: orders, namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io/foreground]}
spec:
  project: default
  source: {repoURL: REPOSITORY, targetRevision: main, path: orders}
  destination: {server: "https://kubernetes.default.svc", namespace: shop}
  syncPolicy: {automated: {}}
---
# Applied to a namespace that Argo CD does not watch.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: reports, namespace: shop}
spec:
  project: default
  source: {repoURL: REPOSITORY, targetRevision: main, path: billing}
  destination: {server: "https://kubernetes.default.svc", namespace: default}
  syncPolicy: {automated: {}}
