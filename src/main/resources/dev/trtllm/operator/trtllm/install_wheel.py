"""install_wheel.py WHEEL TARGET PARTIAL: unpacks a wheel, and renames the result to TARGET. Standard input
names the directory of its requirements, and is read last, so that pip can install those meanwhile.

pip would inflate, hash and byte-compile gigabytes for a change of one line. This links each file that
a recent installation has, and reads only the others from the wheel.
"""

import base64
import configparser
import contextlib
import csv
import hashlib
import importlib.util
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MANIFEST = "files.json"
MOST_SEARCHED = 30
PLACES = {"purelib": "site-packages/", "platlib": "site-packages/", "scripts": "bin/", "headers": "include/", "data": ""}
COMMAND = """#!{python}
import sys
from {module} import {first}
if __name__ == "__main__":
    sys.exit({function}())
"""
ACTIVATE = """# Gives this shell the installed package and its commands.
export TRTLLM_INSTALLATION={target}
export PATH="$TRTLLM_INSTALLATION/bin:$TRTLLM_INSTALLATION/requirements/bin:$PATH"
export PYTHONPATH="$TRTLLM_INSTALLATION/site-packages:$TRTLLM_INSTALLATION/requirements/site-packages${{PYTHONPATH:+:$PYTHONPATH}}"
"""


class Member:
    """A file of the wheel. Two with the same key are the same file."""

    def __init__(self, entry, digest):
        self.entry, self.digest = entry, digest
        if entry.filename.startswith("/") or ".." in entry.filename.split("/"):
            raise zipfile.BadZipFile(f"{entry.filename} leads out of the installation")
        placed = re.fullmatch(r"[^/]+\.data/(\w+)/(.+)", entry.filename)
        self.path = PLACES[placed[1]] + placed[2] if placed else "site-packages/" + entry.filename
        self.is_script = bool(placed) and placed[1] == "scripts"
        # Installations share their files, so none may be edited.
        self.mode = 0o555 if self.is_script or entry.external_attr >> 16 & 0o111 else 0o444
        self.key = f"{self.path} {digest} {entry.file_size} {entry.CRC} {self.mode}"
        self.is_module = self.path.startswith("site-packages/") and self.path.endswith(".py")


def read_members(archive):
    record = next(name for name in archive.namelist() if re.fullmatch(r"[^/]+\.dist-info/RECORD", name))
    digests = {row[0]: row[1] for row in csv.reader(archive.read(record).decode().splitlines()) if len(row) > 1}
    entries = {entry.filename: entry for entry in archive.infolist() if not entry.is_dir()}
    return [Member(entry, digests.get(name, "")) for name, entry in entries.items()], record.rpartition("/")[0]


def find_earlier(packages, members):
    """For each key, a recent installation that has the file, and the time that the file had there."""
    manifests = []
    for manifest in packages.glob(f"*/*/{MANIFEST}"):
        with contextlib.suppress(OSError):
            manifests.append((manifest.stat().st_mtime, manifest))
    sizes = {member.key: member.entry.file_size for member in members if member.digest and not member.is_script}
    total, found = sum(sizes.values()), {}
    for _, manifest in sorted(manifests, reverse=True)[:MOST_SEARCHED]:
        with contextlib.suppress(OSError, ValueError):
            for key, time in json.loads(manifest.read_text()).items():
                if sizes.pop(key, None) is not None:
                    found[key] = (str(manifest.parent), time)
        if sum(sizes.values()) <= total / 100:
            break
    return found


def link(member, earlier, time, made):
    """Fails if the disk has no hard links, or the earlier file is gone or was edited."""
    path = f"{made}/{member.path}"
    try:
        os.link(f"{earlier}/{member.path}", path)
    except OSError:
        return False
    status = os.stat(path)
    if (status.st_mtime_ns, status.st_size) != (time, member.entry.file_size):
        os.unlink(path)
        return False
    return True


def extract(archive, member, made):
    algorithm, _, expected = member.digest.partition("=")
    digest = hashlib.new(algorithm or "sha256")
    descriptor = os.open(f"{made}/{member.path}", os.O_WRONLY | os.O_CREAT | os.O_EXCL, member.mode)
    with open(descriptor, "wb") as file, archive.open(member.entry) as packed:
        for number, block in enumerate(iter(lambda: packed.read(1 << 20), b"")):
            digest.update(block)
            if member.is_script and number == 0 and block.startswith(b"#!python"):
                block = b"#!" + os.fsencode(sys.executable) + block[len(block.split(None, 1)[0]) :]
            file.write(block)
    if expected and base64.urlsafe_b64encode(digest.digest()).decode().rstrip("=") != expected:
        raise zipfile.BadZipFile(f"{member.entry.filename} does not match the wheel's RECORD")


def link_member(member, earlier, made):
    """Returns whether the file was linked, and whether its byte code was."""
    if member.key not in earlier or not link(member, *earlier[member.key], made):
        return False, False
    try:
        if member.is_module:
            cached = importlib.util.cache_from_source(member.path)
            os.link(f"{earlier[member.key][0]}/{cached}", f"{made}/{cached}")
    except OSError:
        return True, False
    return True, True


def byte_compile(paths):
    """Jobs cannot write byte code here. As with pip, a file that does not compile fails only when imported."""
    cpus = min(len(os.sched_getaffinity(0)), int(os.environ.get("SLURM_CPUS_PER_TASK", "1")), (len(paths) + 99) // 100)
    command = [sys.executable, "-I", "-W", "ignore", "-m", "compileall", "-qq", "-i", "-"]
    with ThreadPoolExecutor(cpus + 1) as threads:
        for first in range(cpus):
            threads.submit(subprocess.run, command, input=os.fsencode("\n".join(paths[first::cpus])))


def write_commands(entry_points, directory):
    parser = configparser.ConfigParser(delimiters=["="], interpolation=None)
    parser.optionxform = str
    parser.read(entry_points)
    for section in {"console_scripts", "gui_scripts"} & set(parser.sections()):
        for name, value in parser.items(section):
            module, function = re.match(r"([\w.]+)\s*:\s*([\w.]+)", value).groups()
            text = COMMAND.format(python=sys.executable, module=module, first=function.split(".")[0], function=function)
            command = directory / Path(name).name
            command.write_text(text)
            command.chmod(0o555)


def install(wheel, target, made):
    # Most of the time goes in waiting for a shared disk, so there are more threads than CPUs.
    with zipfile.ZipFile(wheel) as archive, ThreadPoolExecutor(8) as threads:
        members, info = read_members(archive)
        earlier = find_earlier(target.parent.parent, members)
        paths = [importlib.util.cache_from_source(member.path) if member.is_module else member.path for member in members]
        for directory in {"bin", *map(os.path.dirname, paths)}:
            os.makedirs(made / directory, exist_ok=True)

        batches = [members[start : start + 200] for start in range(0, len(members), 200)]
        linked = threads.map(lambda batch: [link_member(member, earlier, made) for member in batch], batches)
        states = list(zip(members, (state for batch in linked for state in batch)))
        unpacked = [member for member, (has_file, _) in states if not has_file]
        unpacked.sort(key=lambda member: -member.entry.file_size)
        list(threads.map(lambda member: extract(archive, member, made), unpacked))

    byte_compile([f"{made}/{member.path}" for member, (_, has_code) in states if member.is_module and not has_code])
    write_commands(made / "site-packages" / info / "entry_points.txt", made / "bin")
    shutil.copy(Path(__file__).with_name("python_startup.py"), made / "site-packages" / "sitecustomize.py")
    requirements = sys.stdin.readline().rstrip("\n")
    if not os.path.isdir(requirements):
        # pip has said why.
        sys.exit(1)
    (made / "requirements").symlink_to(requirements)
    (made / "activate").write_text(ACTIVATE.format(target=shlex.quote(str(target))))
    times = {member.key: earlier[member.key][1] for member, (has_file, _) in states if has_file}
    times.update({member.key: os.stat(made / member.path).st_mtime_ns for member in unpacked})
    (made / MANIFEST).write_text(json.dumps(times))

    target.parent.mkdir(parents=True, exist_ok=True)
    made.rename(target)
    megabytes = sum(member.entry.file_size for member in unpacked) >> 20
    print(f"trtllm-operator: unpacked {len(unpacked)} files ({megabytes} MiB) and linked {len(members) - len(unpacked)}")


try:
    install(*map(Path, sys.argv[1:3]), Path(sys.argv[3], "package"))
except (zipfile.BadZipFile, zlib.error, EOFError) as error:
    sys.exit(f"ERROR: {sys.argv[1]} is damaged: {error}")
except OSError as error:
    sys.exit(f"ERROR: {error}")
