# Argo CD's three kinds, with schemas that accept any field.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: applications.argoproj.io
  labels: {app.kubernetes.io/name: applications.argoproj.io, app.kubernetes.io/part-of: argocd}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: Application, singular: application, plural: applications, shortNames: [app, apps]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, required: [spec], x-kubernetes-preserve-unknown-fields: true}
      # No status subresource, as in Argo CD: status is written with the object, and bumps its generation.
      additionalPrinterColumns:
        - {name: Sync Status, type: string, jsonPath: .status.sync.status}
        - {name: Health Status, type: string, jsonPath: .status.health.status}
        - {name: Revision, type: string, jsonPath: .status.sync.revision, priority: 10}
        - {name: Project, type: string, jsonPath: .spec.project, priority: 10}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: applicationsets.argoproj.io
  labels: {app.kubernetes.io/name: applicationsets.argoproj.io, app.kubernetes.io/part-of: argocd}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: ApplicationSet, singular: applicationset, plural: applicationsets, shortNames: [appset, appsets]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, required: [spec], x-kubernetes-preserve-unknown-fields: true}
      subresources: {status: {}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: appprojects.argoproj.io
  labels: {app.kubernetes.io/name: appprojects.argoproj.io, app.kubernetes.io/part-of: argocd}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: AppProject, singular: appproject, plural: appprojects, shortNames: [appproj, appprojs]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, required: [spec], x-kubernetes-preserve-unknown-fields: true}
