"""A stand-in for pyxis and enroot on a compute node: it unpacks the image and confines one task to it."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

SANDBOX = Path("@SANDBOX_DIR@")
HOME = Path("@SANDBOX_HOME@")
UNSQUASHFS = "@TOOLS@/bin/unsquashfs"
BWRAP = "@TOOLS@/bin/bwrap"

# pyxis drops the first three. Python may have added the last.
DROPPED = ("LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE")


def fail(*lines):
    prefix = f"slurmstepd-{os.environ['SLURMD_NODENAME']}: error: "
    for line in lines:
        print(f"{prefix}pyxis: {line}", file=sys.stderr)
    print(f"{prefix}spank: required plugin spank_pyxis.so: task_init() failed with rc=-1", file=sys.stderr)
    sys.exit(1)


def unpack(image, root):
    if not image.startswith(("/", ".")):
        print(f"pyxis: importing docker image: {image}", file=sys.stderr)
        fail("child 1 failed with error code: 1", f"failed to import docker image: {image}")
    if not os.path.isfile(image):
        problem = "No such file or directory"
    elif subprocess.run([UNSQUASHFS, "-no-xattrs", "-d", root, image], capture_output=True).returncode:
        problem = "Invalid image format"
    else:
        return
    fail(
        f"failed to create container filesystem for image: {image}",
        "printing enroot log file:",
        f"    [ERROR] {problem}: {image}",
    )


def environment(flags, root):
    variables = {name: value for name, value in os.environ.items() if name not in DROPPED}
    file = root / "etc/environment"
    for line in file.read_text().splitlines() if file.exists() else []:
        name, equals, value = line.partition("=")
        if equals and not (name in flags.get("--container-env", []) and name in variables):
            variables[name] = value
    if "--container-remap-root" in flags and "--container-mount-home" in flags:
        variables["HOME"] = "/root"
    return variables


def mounts(flags, root):
    """Returns bubblewrap's arguments for what a stock enroot mounts, then for what was asked."""
    arguments = ["--bind", root, "/", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    lent = (SANDBOX / "etc/lent-paths").read_text().split()
    for path in [*lent, "/etc/passwd", "/etc/group", "/etc/hosts"]:
        arguments += ["--ro-bind", path, path]

    read_only = ["/"]
    if "--container-mount-home" in flags:
        arguments += ["--bind", HOME, "/root" if "--container-remap-root" in flags else HOME]
    elif not any(HOME.is_relative_to(target) for _, target, _ in flags["--container-mounts"]):
        # Unlike a real home, this one may lie under the writable /tmp.
        arguments += ["--tmpfs", HOME]
        read_only.append(HOME)

    for source, target, options in flags["--container-mounts"]:
        if source in ("tmpfs", "umount"):
            arguments += ["--tmpfs", target]
        else:
            arguments += ["--ro-bind" if "ro" in options else "--bind", source, target]
    if "--container-writable" not in flags:
        for path in read_only:
            arguments += ["--remount-ro", path]
    return arguments


def run_container(flags, root, command):
    variables = environment(flags, root)
    bwrap = [BWRAP, "--cap-drop", "ALL", *mounts(flags, root)]
    bwrap += [f"--unshare-{namespace}" for namespace in flags.get("--container-unshare", [])]
    if "--container-remap-root" in flags:
        bwrap += ["--unshare-user", "--uid", "0", "--gid", "0"]
    workdir = flags.get("--container-workdir", "/")
    bwrap += ["--chdir", workdir]

    # A trial start tells a container that cannot start from a command that fails.
    trial = subprocess.run([*bwrap, "/usr/bin/true"], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if "chdir" in trial.stderr:
        fail(f"couldn't chdir to {workdir}: No such file or directory")
    if trial.returncode:
        fail("container start failed with error code: 1", f"    {trial.stderr.strip()}", "couldn't start container")

    # Slurm signals every process of the step. Only the command may react, as if it were the task itself.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2):
        signal.signal(number, signal.SIG_IGN)
    return subprocess.run([*bwrap, "/usr/bin/env", "--default-signal", *command], env=variables).returncode


def main():
    flags, command = json.loads(sys.argv[1]), sys.argv[2:]
    for source, _, _ in flags["--container-mounts"]:
        if source not in ("tmpfs", "umount") and not os.path.exists(source):
            fail(f"--container-mounts: source path does not exist: {source}")
    directory = Path(tempfile.mkdtemp(dir=SANDBOX / "var/containers"))
    try:
        unpack(flags["--container-image"], directory / "root")
        status = run_container(flags, directory / "root", command)
    finally:
        shutil.rmtree(directory, ignore_errors=True)
    sys.exit(status if status >= 0 else 128 - status)


main()
