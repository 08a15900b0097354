#!/bin/sh
# Starts a one-node Slurm in the present folder, and runs a fleet on it with one task requeued.
# It is run in network and process namespaces of its own, so that nothing is reachable or left behind.
set -eu
submit=$1
shift
ip link set lo up
ip address add 127.0.0.2/8 dev lo
export SLURM_CONF="$PWD/slurm.conf"
node=$(hostname -s)
mkdir state spool
cat > slurm.conf <<END
ClusterName=test
SlurmctldHost=$node(127.0.0.2)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$PWD/munge.socket,cred_expire=5
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
NodeName=$node NodeAddr=127.0.0.2 CPUs=2
PartitionName=all Nodes=ALL Default=YES State=UP
END
chmod 755 .
mungekey --create --keyfile munge.key
munged --force --key-file "$PWD/munge.key" --socket "$PWD/munge.socket" --pid-file "$PWD/munge.pid" \
    --seed-file "$PWD/munge.seed" --log-file "$PWD/munge.log"
slurmctld -D > slurmctld.log 2>&1 &
slurmd -D > slurmd.log 2>&1 &
until sinfo --noheader --format %T 2> /dev/null | grep -qx idle; do sleep 0.2; done

jobs=$("$submit" --time=10 "--comment=it's a test" 3 night "$@")
until [ -e night/shard-1/checkpoints/1.checkpoint ]; do sleep 0.1; done
scontrol show job "${jobs% *}_1" > job.txt
scontrol requeue "${jobs% *}_1"
until [ "$(squeue --noheader --jobs "${jobs% *}_1" --format %T)" = PENDING ]; do sleep 0.2; done
scontrol update JobId="${jobs% *}_1" StartTime=now
while [ -n "$(squeue --noheader)" ]; do sleep 0.2; done
