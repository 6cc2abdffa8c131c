"""A real Slurm of one node, on loopback, with its configuration, key and sockets in one folder."""
import os
import subprocess

from desktops import free_port, is_listening, until
from program import BINARY, ENV

# Slurm listens either everywhere or on the address of the host's name, so that name is localhost.
# As nobody, the daemons behave the same whether or not root runs the tests.
AS_NOBODY = ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--uid", "65534", "--gid", "65534",
             "--unshare-uts", "--hostname", "localhost", "--die-with-parent"]
CONFIGURATION = """
ClusterName=tests
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=nobody
SlurmdUser=nobody
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerType=sched/builtin
SchedulerParameters=sched_interval=1,batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
PropagateResourceLimits=NONE
MessageTimeout=60
NodeName=localhost NodeAddr=127.0.0.1 CPUs=12
PartitionName=all Nodes=localhost Default=YES
"""


def can_run():
    return subprocess.run([*AS_NOBODY, "--unshare-pid", "true"]).returncode == 0


class Slurm:
    """`folder` needs a short path, for the sockets. Jobs run in `cwd`."""

    def __init__(self, folder, cwd, env):
        self.folder, self.cwd, self.ports = folder, cwd, (free_port(), free_port())
        self.env = {name: value for name, value in ENV.items()
                    if not name.startswith(("SLURM", "SBATCH"))}
        self.env.update(env, SLURM_CONF=str(folder / "slurm.conf"), DESKPROOF=BINARY)
        self.daemons = []

    def __enter__(self):
        folder = self.folder
        (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder, ports=self.ports))
        (folder / "munge.key").write_bytes(os.urandom(64))
        (folder / "munge.key").chmod(0o600)
        self.start("munged", "--foreground", "--force", *(
            f"--{option}={folder}/munge.{option.removesuffix('-file')}"
            for option in ("socket", "key-file", "pid-file", "seed-file")))
        until((folder / "munge.socket").exists)
        self.start("slurmctld", "-D")
        until(self.is_listening)
        self.start("slurmd", "-D")
        return self

    def __exit__(self, *_):
        for daemon in self.daemons:
            daemon.kill()
            daemon.wait()

    def is_listening(self):
        assert all(daemon.poll() is None for daemon in self.daemons)
        return is_listening(self.ports[0])

    def start(self, name, *args):
        """In a namespace of its own, so that its jobs end with it."""
        self.daemons.append(subprocess.Popen(
            [*AS_NOBODY, "--unshare-pid", "--proc", "/proc", f"/usr/sbin/{name}", *args],
            env=self.env, cwd=self.folder))

    def __call__(self, *command):
        return subprocess.run([*AS_NOBODY, *map(str, command)], env=self.env, cwd=self.cwd,
                              stdout=subprocess.PIPE, text=True, check=True,
                              timeout=120).stdout.strip()

    def jobs(self, *args):
        return self("squeue", "--noheader", "--array", "--format=%i", *args).split()
