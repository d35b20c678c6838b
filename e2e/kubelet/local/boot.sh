#!/bin/sh
# Usage: boot.sh KUBELET RUNTIME ADDRESS EVIDENCE_ON_NODE KUBELET_FLAG..., in the directory that node.ts has filled.
# The first process of the node's own PID and mount namespaces: killing it is cutting the power.
set -eu
[ $$ -eq 1 ] || { echo 'Run this through `npm run test:kubelet`.' >&2; exit 1; }
kubelet=$1 runtime=$2 address=$3 evidence=$4
shift 4
PATH=$runtime/usr/bin:$runtime/usr/sbin:$PATH

# /proc is still the test's, so this is our id as the test sees it.
read -r pid _ </proc/self/stat
echo "$pid" >init.pid
mount -t proc proc /proc
"$runtime/bin/busybox" ip address add "$address/32" dev lo

# Mounted afresh, each hierarchy has the cgroup made for this run as its root.
grep ' - cgroup ' /proc/self/mountinfo >hierarchies || true
mount -t sysfs -o ro sysfs /sys
if [ -s hierarchies ]; then
  mount -t tmpfs tmpfs /sys/fs/cgroup
  while read -r _ _ _ _ path rest; do
    mkdir -p "$path"
    mount -t cgroup -o "${rest##* }" cgroup "$path"
  done <hierarchies
else
  mount -t cgroup2 cgroup2 /sys/fs/cgroup
fi

# These sysctls belong to the whole machine. The kubelet finds the values it wants in plain files, and the rest,
# except those of our own network, is read-only.
mount --bind /proc/sys /proc/sys
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,ro /proc/sys
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  file=$(mktemp)
  echo "${setting#*=}" >"$file"
  mount --bind "$file" "/proc/sys/${setting%=*}"
done

mount -t tmpfs tmpfs /var/lib
mount -t tmpfs tmpfs /var/log
mkdir "$evidence"
mount --bind evidence "$evidence"
mount -o remount,bind,ro /
mount --make-rshared /

containerd --config containerd.toml >containerd.log 2>&1 &
until [ -S /run/containerd/containerd.sock ]; do
  kill -0 $! || { cat containerd.log; exit 1; }
  sleep 0.1
done
ctr --namespace k8s.io images import --snapshotter native image.tar
# Not by exec: the first process has to reap the runtime's orphans.
"$kubelet" "$@"
