# Lastcall starts nothing of its own accord during Berlin office hours, or over the year-end sale.
# Repairs, interruptions and `lastcall disrupt` are never held back.
apiVersion: lastcall.sh/v1alpha1
kind: NodePool
metadata:
  name: storefront
spec:
  nodeSelector:
    matchLabels:
      pool: storefront
  disruption:
    expireAfter: 14d
    drift: true
    terminationGracePeriod: 1h
    budgets:
      - nodes: "20%"
      # 08:00 to 18:00 on weekdays. It begins one grace period before 09:00, so that the last drain is over by then.
      - nodes: 0
        schedule: "0 8 * * mon-fri"
        duration: 10h
        timeZone: Europe/Berlin
    freezes:
      - from: "2027-11-24T00:00:00Z"
        until: "2027-11-30T00:00:00Z"
    # A one-replica Deployment gets a Ready pod elsewhere before its old one is evicted.
    surge: SingleReplica
    # Time for load balancers to finish the requests that they sent to the node.
    loadBalancerDrainDelay: 1m
