# Database nodes: one at a time, early on Sunday, and with no deadline unless AWS imposes one.
apiVersion: lastcall.sh/v1alpha1
kind: NodePool
metadata:
  name: database
spec:
  nodeSelector:
    matchLabels:
      pool: database
  disruption:
    # There is no terminationGracePeriod, so no PDB is broken for the sake of age or drift.
    # A node whose pods cannot be evicted is not started; `lastcall status` says which pods those are.
    expireAfter: 60d
    drift: true
    budgets:
      - nodes: 1
      # Replicas get two hours to catch up between nodes.
      - nodes: 1
        per: 2h
    windows:
      - schedule: "0 1 * * sun"
        duration: 5h
        timeZone: America/New_York
    oneZoneAtATime: true
    hooks:
      # The drain waits until your tooling has moved the primary, and has removed the Node annotation
      # pre-drain.hook.lastcall.sh/switchover. Delete this block if nothing does that.
      preDrain: [switchover]
    drainRules:
      # The database goes after the poolers and exporters beside it.
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: database
        behavior: Drain
        order: 10
