# One hour of grace, and a database pod that its PDB never lets go.
apiVersion: lastcall.sh/v1alpha1
kind: NodePool
metadata: { name: general }
spec:
  nodeSelector: { matchLabels: { pool: general } }
  disruption: { terminationGracePeriod: 1h }
---
apiVersion: v1
kind: Node
metadata: { name: node-a, labels: { pool: general } }
---
apiVersion: v1
kind: Pod
metadata:
  name: web-6d4b7c9f8-x2k7p
  namespace: shop
  ownerReferences: [{ apiVersion: apps/v1, kind: ReplicaSet, name: web-6d4b7c9f8, controller: true }]
spec: { nodeName: node-a, terminationGracePeriodSeconds: 30 }
---
apiVersion: v1
kind: Pod
metadata:
  name: postgres-0
  namespace: shop
  labels: { app: postgres }
  ownerReferences: [{ apiVersion: apps/v1, kind: StatefulSet, name: postgres, controller: true }]
spec:
  nodeName: node-a
  terminationGracePeriodSeconds: 300
  volumes: [{ name: data, persistentVolumeClaim: { claimName: data-postgres-0 } }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: postgres, namespace: shop }
spec: { selector: { matchLabels: { app: postgres } }, minAvailable: 1 }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: data-postgres-0, namespace: shop }
spec: { accessModes: [ReadWriteOnce], volumeName: pv-postgres }
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: { name: csi-postgres }
spec: { attacher: ebs.csi.aws.com, nodeName: node-a, source: { persistentVolumeName: pv-postgres } }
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
  name: ebs-csi-node-m5t9c
  namespace: kube-system
  ownerReferences: [{ apiVersion: apps/v1, kind: DaemonSet, name: ebs-csi-node, controller: true }]
spec: { nodeName: node-a, terminationGracePeriodSeconds: 30, priorityClassName: system-node-critical }
