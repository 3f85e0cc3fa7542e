# Argo CD answers 502, and every object looks valid by itself. Only the fields that matter are shown.
#
#   kubectl argo-ingress -f examples/ingress-502.yaml
#   kubectl argo-ingress -f examples/ingress-502.yaml --trace https://argocd.example.com
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: nginx
spec:
  controller: k8s.io/ingress-nginx
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller
  namespace: ingress-nginx
spec:
  template:
    spec:
      containers:
        - name: controller
          image: ingress-nginx/controller:v1.15.0
          args: [/nginx-ingress-controller, --ingress-class=nginx]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cmd-params-cm
  namespace: argocd
data:
  server.insecure: "true"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-server
  namespace: argocd
  labels:
    helm.sh/chart: argo-cd-10.1.1
  annotations:
    meta.helm.sh/release-name: argocd
spec:
  template:
    metadata:
      labels:
        app.kubernetes.io/name: argocd-server
    spec:
      containers:
        - name: server
          image: argoproj/argocd:v3.4.3
          args: [/usr/local/bin/argocd-server]
          env:
            - name: ARGOCD_SERVER_INSECURE
              valueFrom:
                configMapKeyRef: {name: argocd-cmd-params-cm, key: server.insecure, optional: true}
---
apiVersion: v1
kind: Service
metadata:
  name: argocd-server
  namespace: argocd
spec:
  selector:
    app.kubernetes.io/name: argocd-server
  ports:
    - {name: http, port: 80, targetPort: 8080}
    - {name: https, port: 443, targetPort: 8080}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: argocd-server
  namespace: argocd
  creationTimestamp: "2025-02-10T14:00:00Z"
  labels:
    helm.sh/chart: argo-cd-10.1.1
  annotations:
    meta.helm.sh/release-name: argocd
    nginx.ingress.kubernetes.io/backend-protocol: HTTPS
    nginx.ingress.kubernetes.io/ssl-passthrough: "true"
spec:
  ingressClassName: nginx
  rules:
    - host: argocd.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: argocd-server, port: {number: 80}}
---
# Added by hand to get the UI back. It would work, but it is the newer of the two.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: argocd-ui
  namespace: argocd
  creationTimestamp: "2025-09-03T02:15:00Z"
spec:
  ingressClassName: nginx
  rules:
    - host: argocd.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: argocd-server, port: {number: 80}}
