# The way to the lab's Redis: a Service, its Pod, and a Node whose kubelet is kubelet.py.
apiVersion: v1
kind: Node
metadata: {name: lab}
status:
  addresses: [{type: InternalIP, address: 127.0.0.1}]
  daemonEndpoints: {kubeletEndpoint: {Port: KUBELET_PORT}}
---
apiVersion: v1
kind: Pod
metadata: {name: argocd-redis, namespace: argocd, labels: {app.kubernetes.io/name: argocd-redis}}
spec:
  nodeName: lab
  terminationGracePeriodSeconds: 0
  containers: [{name: redis, image: redis, ports: [{containerPort: 6379}]}]
---
apiVersion: v1
kind: Service
metadata: {name: argocd-redis, namespace: argocd, labels: {app.kubernetes.io/name: argocd-redis}}
spec:
  selector: {app.kubernetes.io/name: argocd-redis}
  ports: [{name: tcp-redis, port: 6379}]
