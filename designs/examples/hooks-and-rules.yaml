# A pool with hooks and drain rules, and a one-replica Deployment that is surged.
apiVersion: lastcall.sh/v1alpha1
kind: NodePool
metadata: { name: general }
spec:
  nodeSelector: { matchLabels: { pool: general } }
  disruption:
    terminationGracePeriod: 30m
    surge: SingleReplica
    hooks: { preTerminate: [backup] }
    drainRules:
      - { namespaces: [storage], behavior: Drain, order: 10 }
      - { namespaces: [ci], behavior: WaitCompleted }
      - { namespaces: [debug], behavior: Skip }
---
apiVersion: v1
kind: Node
metadata: { name: node-a, labels: { pool: general } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: admin, namespace: shop }
spec: { replicas: 1 }
---
apiVersion: v1
kind: Pod
metadata:
  name: admin-7c5d9b6f4-t8w3j
  namespace: shop
  labels: { app: admin, pod-template-hash: 7c5d9b6f4 }
  ownerReferences: [{ apiVersion: apps/v1, kind: ReplicaSet, name: admin-7c5d9b6f4, controller: true }]
spec: { nodeName: node-a }
---
apiVersion: v1
kind: Pod
metadata: { name: build-4182, namespace: ci }
spec: { nodeName: node-a, terminationGracePeriodSeconds: 120 }
---
apiVersion: v1
kind: Pod
metadata: { name: cache-0, namespace: storage }
spec: { nodeName: node-a }
---
apiVersion: v1
kind: Pod
metadata: { name: toolbox, namespace: debug }
spec: { nodeName: node-a }
