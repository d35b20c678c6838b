# No node lives longer than 30 days, so each runs an image that is at most a month old.
apiVersion: lastcall.sh/v1alpha1
kind: NodePool
metadata:
  name: general
spec:
  nodeSelector:
    matchLabels:
      pool: general
  disruption:
    # From day 25 nodes are replaced inside the budget, which leaves five days of slack.
    expireAfter: 25d
    # The rule itself: a node that is still there starts early enough to be gone by day 30.
    maxLifetime: 30d
    # A PDB or a do-not-disrupt pod can hold a node for a day, and no longer.
    terminationGracePeriod: 24h
    # A new image in the launch template does not wait for day 25.
    drift: true
    budgets:
      - nodes: "10%"
    # The records are the evidence for an audit.
    ttlAfterFinished: 90d
