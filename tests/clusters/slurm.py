"""A Slurm cluster of one node with four (pretend) cores, on loopback."""

import getpass
import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.clusters.processes import Running, environment, eventually, free_port

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller}
SlurmdPort={node}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000
PartitionName=debug Nodes=ALL Default=YES State=UP
"""


class Slurm:
    def __init__(self, folder: Path):
        self.variables = {"SLURM_CONF": str(folder / "slurm.conf")}
        self._env = environment(folder, **self.variables)

    def __call__(self, *command: str) -> list[str]:
        return subprocess.run(command, env=self._env, capture_output=True, text=True).stdout.split()

    def jobs(self, states: str = "pending,running") -> list[str]:
        return self("squeue", "--noheader", "--format=%A", f"--states={states}")


@contextmanager
def started(folder: Path):
    slurm = Slurm(folder)
    (folder / "slurm.conf").write_text(
        CONFIGURATION.format(
            folder=folder,
            host=socket.gethostname().partition(".")[0],
            user=getpass.getuser(),
            controller=free_port(),
            node=free_port(),
        )
    )
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed", "log")]
    where = {"folder": folder, "env": environment(folder, **slurm.variables)}
    with ExitStack() as stack:
        # --force: pytest's folders are closed to other users, which munged warns of.
        munged = ("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        stack.enter_context(Running(*munged, **where))
        eventually((folder / "munge.socket").exists)
        stack.enter_context(Running("slurmctld", "-D", **where))
        stack.enter_context(Running("slurmd", "-D", **where))
        eventually(lambda: slurm("sinfo", "--noheader", "--format=%T") == ["idle"])
        try:
            yield slurm
        finally:
            slurm("scancel", "--full", "--signal=KILL", *slurm.jobs())
            eventually(lambda: not slurm.jobs("pending,running,completing"))
