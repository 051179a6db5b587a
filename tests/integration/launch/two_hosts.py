"""Two hosts on one machine: network namespaces that reach only each other."""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from conftest import skip_outside_ci

ADDRESSES = ["10.77.0.1", "10.77.0.2"]
# Replaces ssh: runs a command in a host's network namespace, with that host's name.
SSH_STUB = """#!/bin/sh
number=${{1##*.}}
shift
exec ip netns exec {prefix}$number unshare --uts sh -c "hostname host$number; $*"
"""


def run_ip(command: str) -> None:
    subprocess.run(["ip", *command.split()], check=True)


@contextmanager
def create_two_hosts(directory: Path):
    """Yields the options with which a Program runs one rank on each host, over TCP."""
    if os.geteuid() != 0 or not shutil.which("ip"):
        skip_outside_ci("network namespaces need root and iproute2")
    prefix = f"wsdist-{os.getpid()}-"
    first, second = names = [f"{prefix}1", f"{prefix}2"]
    ssh_stub = directory / "launch_agent"  # mpirun adds -x to an agent that is named ssh.
    ssh_stub.write_text(SSH_STUB.format(prefix=prefix))
    ssh_stub.chmod(0o755)

    with ExitStack() as stack:
        for name in names:
            run_ip(f"netns add {name}")
            stack.callback(run_ip, f"netns delete {name}")
        run_ip(f"link add veth0 netns {first} type veth peer name veth0 netns {second}")
        for name, address in zip(names, ADDRESSES, strict=True):
            run_ip(f"-n {name} address add {address}/24 dev veth0")
            run_ip(f"-n {name} link set veth0 up")
            run_ip(f"-n {name} link set lo up")
        hosts = ",".join(ADDRESSES)
        yield {
            "launcher": f"ip netns exec {first} mpirun --host {hosts} --map-by ppr:1:node".split(),
            "env": {
                "PRTE_MCA_plm_ssh_agent": ssh_stub,
                "OMPI_MCA_pml": "ob1",
                "OMPI_MCA_btl": "self,tcp",
            },
        }
