apiVersion: v1
kind: ConfigMap
metadata: {name: cache, namespace: shop, labels: {release: cache, heritage: Tiller}}
data: {maxmemory: 64mb}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: cache, namespace: shop, labels: {release: cache, heritage: Tiller}}
