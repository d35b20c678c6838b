apiVersion: v2
name: lastcall
description: Retires Kubernetes nodes on time and without harming their workloads
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [node, drain, disruption, eks, karpenter]
