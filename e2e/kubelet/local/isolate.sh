#!/bin/sh
# Usage: isolate.sh RUNTIME COMMAND...
# The first process of the test's namespaces. Every mount here is private to them.
set -eu
[ $$ -eq 1 ] || { echo 'Run this through `npm run test:kubelet`.' >&2; exit 1; }
runtime=$1
shift

# Without -n, mount would first make a directory in the machine's own /run.
mount -n -t tmpfs tmpfs /run
mkdir /run/tmp
"$runtime/bin/busybox" ip link set lo up

# Under cgroup v2, a cgroup passes its controllers on only while it holds no process itself.
if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
  mkdir /run/cgroup
  mount -t cgroup2 cgroup2 /run/cgroup
  mkdir /run/cgroup/init
  echo $$ >/run/cgroup/init/cgroup.procs
  sed 's/[^ ][^ ]*/+&/g' /run/cgroup/cgroup.controllers >/run/cgroup/cgroup.subtree_control
fi

TMPDIR=/run/tmp "$@"
