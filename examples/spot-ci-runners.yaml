# Spot nodes for CI: a running job is left to finish, and an idle node is given back.
# Run the controller with --interruption-queue, so that it hears of spot interruptions.
apiVersion: lastcall.sh/v1alpha1
kind: NodePool
metadata:
  name: ci-runners
spec:
  nodeSelector:
    matchLabels:
      pool: ci-runners
  disruption:
    consolidationPolicy: WhenEmpty
    consolidateAfter: 5m
    expireAfter: 3d
    # Move off a node when AWS recommends it, which is often before the two-minute notice.
    rebalance: true
    # Longer than the longest job. A spot interruption cuts it to two minutes.
    terminationGracePeriod: 2h
    drainRules:
      - namespaces: [ci]
        podSelector:
          matchLabels:
            role: job
        behavior: WaitCompleted
    # No service depends on these nodes, so there is no need for a replacement before the drain.
    replacement: AfterTermination
    budgets:
      - nodes: "50%"
    repair:
      - type: Ready
        statuses: ["False", "Unknown"]
        after: 10m
    ttlAfterFinished: 2d
