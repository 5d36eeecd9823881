"""Packs a tree's Python around the binaries of an earlier wheel, and prints that wheel's outputs; or else
why the build must compile. Arguments: the directory of donors, the checkout, its changes, the directory for the wheel,
and what trtllm_toolchain prints.
"""

import base64
import copy
import csv
import hashlib
import io
import os
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO, Dict, Iterator, Optional
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from package_rules import PackageRules
from source_tree import SourceTree, differences, read_manifest
from wheel_changes import Content, MustCompile, is_native, refuse_any, wheel_changes

BLOCK = 1 << 20


class Damaged(Exception):
    pass


class Donor:
    """What a compile recorded of its wheel, and how its source differs from the tree."""

    def __init__(self, directory: Path, tree: SourceTree) -> None:
        self.directory, self.last_used = directory, directory.stat().st_mtime
        self.outputs = dict(line.split("=", 1) for line in (directory / "outputs").read_text("utf-8").splitlines())
        self.wheel, self.sha256, self.name = Path(self.outputs["wheel"]), self.outputs["sha256"], self.outputs["builtBy"]
        self.rules = PackageRules(directory / "setup.json")
        self.manifest = read_manifest(directory / "manifest")
        self.changed = differences(self.manifest, tree.manifest)
        self.native = {path for path in self.changed if is_native(path, tree.manifest)}


def read_donors(directory: Path, tree: SourceTree) -> Iterator[Donor]:
    for each in directory.glob("[!.]*"):
        try:
            yield Donor(each, tree)
        except (OSError, ValueError, KeyError, TypeError) as error:
            print("trtllm-operator: passing over {}: {!r}".format(each, error), file=sys.stderr)


def sha256(file: Path) -> str:
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        for block in iter(lambda: stream.read(BLOCK), b""):
            digest.update(block)
    return digest.hexdigest()


def copy_entry(source: BinaryIO, entry: ZipInfo, end: int, target: ZipFile) -> None:
    """Copies the compressed bytes, for which zipfile has no function. To compress them again takes minutes."""
    moved = copy.copy(entry)
    moved.header_offset = target.fp.tell()
    source.seek(entry.header_offset)
    for start in range(entry.header_offset, end, BLOCK):
        target.fp.write(source.read(min(BLOCK, end - start)))
    target.filelist.append(moved)
    target.start_dir = target.fp.tell()


def write_wheel(old: ZipFile, changes: Dict[str, Optional[Content]], file: Path) -> None:
    record = next(entry for entry in old.infolist() if entry.filename.count("/") == 1 and entry.filename.endswith(".dist-info/RECORD"))
    rows = [row for row in csv.reader(io.StringIO(old.read(record).decode())) if row[0] not in changes]
    entries = sorted(old.infolist(), key=lambda entry: entry.header_offset)
    ends = [entry.header_offset for entry in entries[1:]] + [old.start_dir]

    def write(name: str, content: Content) -> None:
        entry = ZipInfo(name, time.gmtime()[:6])
        entry.external_attr, entry.compress_type = content.attributes, ZIP_DEFLATED
        new.writestr(entry, content.data)

    with ZipFile(str(file), "w") as new:
        for name, content in sorted(changes.items()):
            if content:
                write(name, content)
                digest = base64.urlsafe_b64encode(hashlib.sha256(content.data).digest()).decode().rstrip("=")
                rows.insert(0, [name, "sha256=" + digest, str(len(content.data))])
        for entry, end in zip(entries, ends):
            if entry is not record and entry.filename not in changes:
                copy_entry(old.fp, entry, end, new)
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rows)
        write(record.filename, Content(text.getvalue().encode(), record.external_attr))


def repack(donor: Donor, tree: SourceTree, dist: Path) -> Dict[str, object]:
    refuse_any(donor.native)
    if not donor.wheel.is_file():
        raise Damaged("is gone")
    wheel = dist / donor.wheel.name
    with ThreadPoolExecutor() as background:
        found = background.submit(sha256, donor.wheel)
        try:
            with ZipFile(str(donor.wheel)) as old:
                write_wheel(old, wheel_changes(donor.manifest, tree, donor.rules, old), wheel)
            digest = sha256(wheel)
        finally:
            # Damage explains any other error.
            if found.result() != donor.sha256:
                raise Damaged("has changed since it was built")
    os.utime(str(donor.directory))
    return {
        "wheel": wheel,
        "sha256": digest,
        "sizeBytes": wheel.stat().st_size,
        "binariesFrom": donor.name,
        "cudaTargets": donor.outputs.get("cudaTargets", ""),
    }


def main(donors: Path, checkout: Path, changes: Path, dist: Path, toolchain: str) -> Dict[str, object]:
    tree = SourceTree(checkout, changes)
    reasons = []
    for donor in sorted(read_donors(donors, tree), key=lambda each: (len(each.native), len(each.changed), -each.last_used)):
        if donor.outputs.get("toolchain") != toolchain:
            reasons.append("this node's compilers, Python or torch differ from those of build " + donor.name)
            continue
        try:
            return repack(donor, tree, dist)
        except MustCompile as doubt:
            reasons.append("{} differs from build {}{}".format(doubt.path, donor.name, doubt.why and ", and " + doubt.why))
        except Damaged as damage:
            reasons.append("the wheel of build {} {}".format(donor.name, damage))
            shutil.rmtree(str(donor.directory), ignore_errors=True)
        for unused in dist.iterdir():
            unused.unlink()
    reason = reasons[0] if reasons else "no earlier build has the same image, flags and env"
    return {"compileReason": "".join(letter if letter.isprintable() else "?" for letter in reason)}


outputs = main(*map(Path, sys.argv[1:5]), sys.argv[5])
sys.stdout.buffer.write("".join("{}={}\n".format(*output) for output in outputs.items()).encode())
