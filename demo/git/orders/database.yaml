# An operator and its resource in one app: a cascade deletes both at once.
apiVersion: apps/v1
kind: Deployment
metadata: {name: database-operator}
spec:
  selector: {matchLabels: {app: database-operator}}
  template:
    metadata: {labels: {app: database-operator}}
    spec:
      containers: [{name: operator, image: "example/database-operator:2"}]
---
apiVersion: demo.example.com/v1
kind: Database
metadata: {name: orders}
