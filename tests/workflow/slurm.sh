#!/usr/bin/env bash
# slurm.sh STATE COMMAND...: runs COMMAND beside a real one-node SLURM with a fake GPU, then lists
# every job in STATE/jobs.txt. Needs root. Its namespaces have only loopback, and end with COMMAND.
set -euo pipefail
if [ $$ != 1 ]; then
    exec unshare --net --mount --uts --pid --fork --kill-child --mount-proc bash "$0" "$@"
fi
state=$1
shift
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # the daemons' name lookup needs an address other than 127.0.0.1

mkdir -p "$state"/{etc,controller,node}
cat >"$state/etc/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldLogFile=$state/controller.log
SlurmdLogFile=$state/node.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
MinJobAge=3600
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=64000 Gres=gpu:1 State=UNKNOWN
PartitionName=main Nodes=localhost Default=YES MaxTime=INFINITE State=UP
CONF
echo "Name=gpu File=/dev/null" >"$state/etc/gres.conf"
mount --bind "$state/etc" /etc/slurm # SLURM_CONF does not reach the plugin's inner srun
mount -t tmpfs -o mode=755 tmpfs /run
mkdir /run/munge
mungekey --create --keyfile /run/munge/key
munged --force --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed
slurmctld
slurmd
timeout 60 bash -c 'until sinfo --noheader --format=%T 2>/dev/null | grep -qx idle; do sleep 0.3; done'

status=0
"$@" || status=$?
scontrol --oneliner show jobs >"$state/jobs.txt"
exit $status
