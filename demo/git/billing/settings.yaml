apiVersion: v1
kind: ConfigMap
metadata: {name: billing}
data: {currency: EUR}
