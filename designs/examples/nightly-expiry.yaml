# Six nodes of about one age, which expire after 25 days: one at a time, and only in a window at night.
apiVersion: lastcall.sh/v1alpha1
kind: NodePool
metadata: { name: general }
spec:
  nodeSelector: { matchLabels: { pool: general } }
  disruption:
    terminationGracePeriod: 1h
    expireAfter: 25d
    budgets: [{ nodes: 1 }, { nodes: 2, per: 1d }]
    windows: [{ schedule: "0 1 * * *", duration: 4h }]
---
apiVersion: v1
kind: Node
metadata: { name: node-a, labels: { pool: general }, creationTimestamp: "2026-12-11T08:00:00Z" }
---
apiVersion: v1
kind: Node
metadata: { name: node-b, labels: { pool: general }, creationTimestamp: "2026-12-11T08:00:00Z" }
---
apiVersion: v1
kind: Node
metadata: { name: node-c, labels: { pool: general }, creationTimestamp: "2026-12-11T08:00:00Z" }
---
apiVersion: v1
kind: Node
metadata: { name: node-d, labels: { pool: general }, creationTimestamp: "2026-12-12T08:00:00Z" }
---
apiVersion: v1
kind: Node
metadata: { name: node-e, labels: { pool: general }, creationTimestamp: "2026-12-12T08:00:00Z" }
---
apiVersion: v1
kind: Node
metadata: { name: node-f, labels: { pool: general }, creationTimestamp: "2026-12-12T08:00:00Z" }
---
apiVersion: v1
kind: Pod
metadata:
  name: web-6d4b7c9f8-x2k7p
  namespace: shop
  labels: { app: web }
  ownerReferences: [{ apiVersion: apps/v1, kind: ReplicaSet, name: web-6d4b7c9f8, controller: true }]
spec: { nodeName: node-a }
---
apiVersion: v1
kind: Pod
metadata:
  name: web-6d4b7c9f8-b8n4d
  namespace: shop
  labels: { app: web }
  ownerReferences: [{ apiVersion: apps/v1, kind: ReplicaSet, name: web-6d4b7c9f8, controller: true }]
spec: { nodeName: node-b }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: web, namespace: shop }
spec: { selector: { matchLabels: { app: web } }, maxUnavailable: 1 }
