# Three due nodes, each with one of three replicas behind maxUnavailable: 1, and a budget that would allow all at once.
apiVersion: lastcall.sh/v1alpha1
kind: NodePool
metadata: { name: general }
spec:
  nodeSelector: { matchLabels: { pool: general } }
  disruption: { terminationGracePeriod: 15m, expireAfter: 30d, budgets: [{ nodes: "100%" }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: web, namespace: shop }
spec: { selector: { matchLabels: { app: web } }, maxUnavailable: 1 }
---
apiVersion: v1
kind: Node
metadata: { name: node-a, labels: { pool: general }, creationTimestamp: "2026-12-01T00:00:00Z" }
---
apiVersion: v1
kind: Pod
metadata:
  name: web-6d4b7c9f8-aaaaa
  namespace: shop
  labels: { app: web }
  ownerReferences: [{ apiVersion: apps/v1, kind: ReplicaSet, name: web-6d4b7c9f8, controller: true }]
spec: { nodeName: node-a, terminationGracePeriodSeconds: 600 }
---
apiVersion: v1
kind: Node
metadata: { name: node-b, labels: { pool: general }, creationTimestamp: "2026-12-01T00:00:00Z" }
---
apiVersion: v1
kind: Pod
metadata:
  name: web-6d4b7c9f8-bbbbb
  namespace: shop
  labels: { app: web }
  ownerReferences: [{ apiVersion: apps/v1, kind: ReplicaSet, name: web-6d4b7c9f8, controller: true }]
spec: { nodeName: node-b, terminationGracePeriodSeconds: 600 }
---
apiVersion: v1
kind: Node
metadata: { name: node-c, labels: { pool: general }, creationTimestamp: "2026-12-01T00:00:00Z" }
---
apiVersion: v1
kind: Pod
metadata:
  name: web-6d4b7c9f8-ccccc
  namespace: shop
  labels: { app: web }
  ownerReferences: [{ apiVersion: apps/v1, kind: ReplicaSet, name: web-6d4b7c9f8, controller: true }]
spec: { nodeName: node-c, terminationGracePeriodSeconds: 600 }
