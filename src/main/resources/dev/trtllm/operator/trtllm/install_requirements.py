"""Installs what a wheel requires and this Python lacks, once for each image and set of requirements.

It prints the directory that holds them. Exits with 3 if they need an index and --offline is given.
"""

import argparse
import contextlib
import email
import fcntl
import hashlib
import os
import platform
import re
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
import venv
import zipfile
from importlib import metadata
from pathlib import Path

# The first entry is this script's own directory.
IMAGE_PATH = [entry for entry in sys.path[1:] if os.path.isdir(entry)]


def say(text):
    print(f"trtllm-operator: {text}", file=sys.stderr, flush=True)


def required_by_wheel(wheel):
    with zipfile.ZipFile(wheel) as archive:
        name = next(name for name in archive.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name))
        required = email.message_from_bytes(archive.read(name)).get_all("Requires-Dist", [])
    return [line for line in required if not re.search(r";.*\bextra\s*==", line)]


def required_by_file(file):
    """Follows -r and -c, since setup.py makes requirements of the constraints too."""
    for line in file.read_text(encoding="utf-8-sig", errors="replace").splitlines():
        line = re.sub(r"(^|\s)#.*", "", line).strip()
        if included := re.fullmatch(r"-[rc]\s*(\S+)", line):
            yield from required_by_file(file.parent / included[1])
        elif line and not line.startswith("-"):
            yield line


def key(image, requirements):
    """A tag can move, and a node has no image, so what this Python has counts too."""
    packages = [name for entry in IMAGE_PATH for name in sorted(os.listdir(entry)) if name.endswith("-info")]
    lines = [image, sys.executable, sys.version, platform.machine(), *packages, "", *sorted(requirements)]
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:32]


def own_torch(requirements):
    """The wheel was compiled against the image's torch if that satisfied it, so nothing may bring another."""
    from pip._vendor.packaging.requirements import Requirement

    try:
        version = metadata.version("torch")
    except metadata.PackageNotFoundError:
        return []
    wanted = [Requirement(line) for line in requirements if re.match(r"(?i)torch(?![\w.-])", line)]
    wanted = [torch for torch in wanted if not torch.marker or torch.marker.evaluate()]
    if not all(torch.specifier.contains(version, prereleases=True) for torch in wanted):
        return []
    say(f"keeping torch {version}, which is here already")
    return [f"torch=={version}"]


def run_pip(directory, requirements, options, beneath):
    """In a virtual environment pip sees the image's packages, but never removes one. Returns what it added."""
    venv.create(directory, symlinks=True)
    made_by_venv = [*(directory / "bin").iterdir(), directory / "pyvenv.cfg"]
    packages = directory / "lib" / f"python{sysconfig.get_python_version()}" / "site-packages"
    # The image's Python may be a virtual environment itself, which --system-site-packages would pass over.
    sites = [str(layer / "site-packages") for layer in beneath]
    sites += [entry for entry in IMAGE_PATH if entry in (site.USER_SITE, *site.getsitepackages())]
    link = packages / "image.pth"
    link.write_text("".join(f"import site; site.addsitedir({entry!r})\n" for entry in sites))
    if Path(sys.prefix, "pip.conf").is_file():
        made_by_venv.append(Path(shutil.copy(Path(sys.prefix, "pip.conf"), directory)))

    python = directory / "bin" / "python"
    command = [python, "-m", "pip", "install", "--no-user", "--no-input", "--no-warn-script-location", *options]
    variables = {name: value for name, value in os.environ.items() if name not in ("PIP_PREFIX", "PIP_TARGET")}
    if requirements:
        subprocess.run([*command, *requirements, *own_torch(requirements)], env=variables, stdout=sys.stderr, check=True)

    for file in [link, *made_by_venv]:
        file.unlink()
    for script in (directory / "bin").iterdir():
        if script.is_file() and not script.is_symlink():
            with script.open("rb") as file:
                is_ours = bytes(python) in file.read(1024)
            if is_ours:
                script.write_bytes(script.read_bytes().replace(bytes(python), os.fsencode(sys.executable)))
    (directory / "site-packages").symlink_to(packages.relative_to(directory))
    return list(packages.iterdir())


def install(target, requirements, arguments):
    beneath = [arguments.prepared] if arguments.prepared and arguments.prepared.is_dir() else []
    indexes = arguments.partial / "indexes.txt"
    options = ["--no-index"] if arguments.offline else [f"--requirement={indexes}"] if indexes.exists() else []
    with tempfile.TemporaryDirectory(dir=arguments.partial) as temporary:
        made = Path(temporary, "requirements")
        added = run_pip(made, requirements, options, beneath)
        if beneath and added:
            sys.exit(3)
        # Where locks do not reach other nodes, another job may have been quicker. Its directory is as good.
        try:
            target.symlink_to(beneath[0].name) if beneath else made.rename(target)
        except OSError:
            if not target.is_dir():
                raise


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("source", type=Path, help="a wheel, or a requirements.txt")
    parser.add_argument("root", type=Path)
    parser.add_argument("partial", type=Path, help="a directory on the disk of root, with any indexes.txt")
    parser.add_argument("--image", default="")
    parser.add_argument("--offline", action="store_true")
    parser.add_argument("--prepared", type=Path, help="the result for requirements.txt, which may do for the wheel")
    arguments = parser.parse_args()

    source = arguments.source
    requirements = required_by_wheel(source) if source.suffix == ".whl" else list(required_by_file(source))
    target = arguments.root / key(arguments.image, requirements)
    if not target.is_dir():
        arguments.root.mkdir(parents=True, exist_ok=True)
        with open(f"{target}.lock", "a") as lock:
            # It only saves work, and some shared disks have no locks.
            with contextlib.suppress(OSError):
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    say("waiting for another job that installs the same requirements")
                    fcntl.flock(lock, fcntl.LOCK_EX)
            if not target.is_dir():
                say(f"installing {len(requirements)} requirements into {target}")
                if target.is_symlink():
                    target.unlink()
                try:
                    install(target, requirements, arguments)
                except subprocess.CalledProcessError:
                    sys.exit(3 if arguments.offline else 1)
    # Retention reads the time of their last use from this.
    with contextlib.suppress(OSError):
        os.utime(target, follow_symlinks=False)
    say(f"the requirements are in {target}")
    print(target)


main()
