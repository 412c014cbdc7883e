#!/usr/bin/env bash
# Runs a command beside a one-node Slurm. The cluster has network, mount and process namespaces
# of its own, so it cannot touch a real one, and it ends with the command.
set -euo pipefail
if [ "$$" != 1 ]; then
    exec unshare --net --mount --pid --fork --kill-child --mount-proc bash "$0" "$@"
fi

ip link set lo up
ip address add 127.0.0.2/8 dev lo # Without a second address, host names do not resolve.
for folder in /etc/slurm /run; do
    mount -t tmpfs tmpfs "$folder"
done
mkdir -p /run/munge /run/slurm/{state,spool}
chmod 755 /run /run/munge
host=$(hostname --short)
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/spool
SlurmctldLogFile=/run/slurm/controller.log
SlurmdLogFile=/run/slurm/node.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0
ReturnToService=2
MinJobAge=43200
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=6000
PartitionName=main Nodes=ALL Default=YES
CONF

head -c 128 /dev/urandom >/run/munge/key
chmod 400 /run/munge/key
munged --force --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed
slurmctld
slurmd
for _ in $(seq 60); do
    [ "$(sinfo --noheader --format %t)" = idle ] && break
    sleep 0.5
done
"$@"
echo "Slurm completed $(squeue --noheader --states COMPLETED | wc -l) jobs"
