# Records what clients ask for, and leaves out the lab's own processes.
apiVersion: audit.k8s.io/v1
kind: Policy
# A request is logged on receipt, so it is in the log before its client has an answer.
omitStages: [ResponseStarted, ResponseComplete]
rules:
  - level: None
    users: [argocd, lab, "system:apiserver", "system:kube-aggregator"]
  - level: Metadata
