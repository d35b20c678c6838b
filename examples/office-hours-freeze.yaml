# Lastcall starts nothing of its own accord during Berlin office hours, or over the year-end sale.
# Interruptions, and `lastcall disrupt` without --paced, are never held back.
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
      # 07:45 to 18:00 on weekdays. The last node may wait 15 minutes for its replacement and drain for an hour,
      # and is then gone by 09:00.
      - nodes: 0
        schedule: "45 7 * * mon-fri"
        duration: 10h15m
        timeZone: Europe/Berlin
    freezes:
      - from: "2027-11-24T00:00:00Z"
        until: "2027-11-30T00:00:00Z"
    # A one-replica Deployment gets a Ready pod elsewhere before its old one is evicted.
    surge: SingleReplica
    # Time for load balancers to finish the requests that they sent to the node.
    loadBalancerDrainDelay: 1m
