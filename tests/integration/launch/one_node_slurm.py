"""A real one-node Slurm cluster that keeps its state in one directory and listens on loopback."""

import getpass
import os
import re
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from conftest import MPI_ENVIRONMENT, skip_outside_ci, wait_until

SEARCH_PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"
# The node declares these CPUs, this memory and its GPUs, whatever the machine has.
SLURM_CONFIG = """
ClusterName=wsdist
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={directory}/munge.socket,cred_expire=5
StateSaveLocation={directory}/state
SlurmdSpoolDir={directory}/spool
SlurmctldPidFile={directory}/slurmctld.pid
SlurmdPidFile={directory}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=1000
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=32 RealMemory=256000 {gres}
PartitionName=test Nodes=ALL Default=YES
"""
ACTIVE_STATES = {"PENDING", "CONFIGURING", "RUNNING", "COMPLETING", "REQUEUED"}


def find_free_ports(count):
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


class Slurm:
    def __init__(self, directory: Path):
        self.directory = directory
        # Drops the variables of any real cluster that the tests are running on.
        excluded = re.compile("SLURM_|SBATCH_|SQUEUE_|SCANCEL_|WSDIST_")
        self.environment = {k: v for k, v in os.environ.items() if not excluded.match(k)}
        self.environment |= MPI_ENVIRONMENT
        self.environment |= {"SLURM_CONF": f"{directory}/slurm.conf", "PATH": SEARCH_PATH}

    def run_command(self, *command, env=None, cwd=None, check=True) -> str:
        variables = self.environment | {name: str(value) for name, value in (env or {}).items()}
        result = subprocess.run(
            list(map(str, command)), env=variables, cwd=cwd, capture_output=True, text=True
        )
        assert not check or result.returncode == 0, f"{command}\n{result.stderr}"
        return result.stdout.strip()

    @contextmanager
    def start_daemon(self, *command):
        with (self.directory / "daemons.log").open("a") as log:
            process = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)
        try:
            yield
        finally:
            process.terminate()
            process.wait()

    def read_daemon_log(self) -> str:
        return (self.directory / "daemons.log").read_text()


class Job:
    """Runs `sbatch ARGUMENTS` in `directory`, with `variables` added to the environment."""

    def __init__(self, slurm: Slurm, directory: Path, *arguments, **variables):
        self.slurm, self.directory = slurm, directory
        self.id = slurm.run_command(
            "sbatch", "--parsable", *arguments, env=variables, cwd=directory
        )

    def __getitem__(self, field: str) -> str:
        description = self.slurm.run_command("scontrol", "show", "job", self.id)
        return re.search(rf"\b{field}=(\S+)", description)[1]

    def is_active(self) -> bool:
        return self["JobState"] in ACTIVE_STATES

    def read_log(self) -> str:
        return "".join(file.read_text() for file in self.directory.glob(f"wsdist-*-{self.id}.log"))

    def signal_when(self, condition, timeout=240) -> None:
        """Sends SIGUSR1, as Slurm does before the time limit, once `condition` is true."""
        wait_until(lambda: condition() or not self.is_active(), self.read_log, timeout)
        assert self["JobState"] == "RUNNING", self.read_log()
        self.slurm.run_command("scancel", "--batch", "--signal=USR1", self.id)

    def wait_for_exit(self, timeout=240) -> tuple[int, int]:
        """Returns the final exit code and the restart count."""
        wait_until(lambda: not self.is_active(), self.read_log, timeout)
        return int(self["ExitCode"].split(":")[0]), int(self["Restarts"])


def write_config(directory: Path, gpu_count: int) -> None:
    (directory / "slurm.conf").write_text(
        SLURM_CONFIG.format(
            host=socket.gethostname().split(".")[0],
            ports=find_free_ports(2),
            user=getpass.getuser(),
            directory=directory,
            gres=f"Gres=gpu:fake:{gpu_count}" if gpu_count else "",
        )
    )
    # Slurm requires a distinct device file for each GPU.
    devices = [directory / f"gpu{index}" for index in range(gpu_count)]
    for device in devices:
        device.symlink_to(os.devnull)
    (directory / "gres.conf").write_text("".join(f"Name=gpu Type=fake File={d}\n" for d in devices))
    (directory / "munge.key").touch(mode=0o600)
    (directory / "munge.key").write_bytes(os.urandom(128))


@contextmanager
def start_slurm(gpu_count: int = 0):
    """Yields a Slurm whose node declares `gpu_count` GPUs of type `fake`, with no real device."""
    for program in ("munged", "slurmctld", "slurmd", "sbatch"):
        if not shutil.which(program, path=SEARCH_PATH):
            skip_outside_ci(f"{program} is not installed")
    with ExitStack() as stack:
        # Not under pytest's tmp_path, which can exceed the length limit of a socket path.
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        write_config(directory, gpu_count)
        slurm = Slurm(directory)
        socket_file = directory / "munge.socket"
        files = [f"--{name}-file={directory}/munge.{name}" for name in ("key", "pid", "seed")]
        # Without --force, munged requires a directory that other users can enter.
        munged = ["munged", "--foreground", "--force", f"--socket={socket_file}", *files]
        stack.enter_context(slurm.start_daemon(*munged))
        wait_until(socket_file.exists, slurm.read_daemon_log, 30)
        stack.enter_context(slurm.start_daemon("slurmctld", "-D"))
        stack.enter_context(slurm.start_daemon("slurmd", "-D"))
        wait_until(
            lambda: slurm.run_command("sinfo", "-ho%T", check=False) == "idle",
            slurm.read_daemon_log,
            60,
        )
        try:
            yield slurm
        finally:
            slurm.run_command("scancel", "--partition=test")
            wait_until(lambda: not slurm.run_command("squeue", "-h"), slurm.read_daemon_log, 60)
