# A deadline that is shorter than the grace period of the app, and than those of the daemons that it needs.
apiVersion: lastcall.sh/v1alpha1
kind: NodePool
metadata: { name: general }
spec:
  nodeSelector: { matchLabels: { pool: general } }
  disruption: { terminationGracePeriod: 60s }
---
apiVersion: v1
kind: Node
metadata: { name: node-a, labels: { pool: general } }
---
apiVersion: v1
kind: Pod
metadata:
  name: app-5f7c8d6b4-q9r2s
  namespace: shop
  ownerReferences: [{ apiVersion: apps/v1, kind: ReplicaSet, name: app-5f7c8d6b4, controller: true }]
spec: { nodeName: node-a, terminationGracePeriodSeconds: 135 }
---
apiVersion: v1
kind: Pod
metadata:
  name: fluent-bit-8zq4w
  namespace: logging
  ownerReferences: [{ apiVersion: apps/v1, kind: DaemonSet, name: fluent-bit, controller: true }]
spec: { nodeName: node-a, terminationGracePeriodSeconds: 60 }
---
apiVersion: v1
kind: Pod
metadata:
  name: node-local-dns-h3v6n
  namespace: kube-system
  ownerReferences: [{ apiVersion: apps/v1, kind: DaemonSet, name: node-local-dns, controller: true }]
spec:
  nodeName: node-a
  terminationGracePeriodSeconds: 60
  priorityClassName: system-node-critical
  hostNetwork: true
