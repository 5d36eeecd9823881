"""A build's source: the shared checkout, with its changes (see changes.sh) laid over it.

This and the scripts that import it run outside the container, where Python can be as old as 3.6.
"""

import os
from pathlib import Path
from typing import Dict, NamedTuple, Set

EXECUTABLE, LINK, SUBMODULE = "100755", "120000", "160000"


class Entry(NamedTuple):
    mode: str
    blob: str


Manifest = Dict[str, Entry]


def read_manifest(file: Path) -> Manifest:
    lines = (line.split("\t", 1) for line in os.fsdecode(file.read_bytes()).split("\0") if line)
    return {path: Entry(*head.split()[:2]) for head, path in lines}


def differences(one: Manifest, other: Manifest) -> Set[str]:
    return {path for path, _ in one.items() ^ other.items()}


class SourceTree:
    def __init__(self, checkout: Path, changes: Path) -> None:
        self.checkout = checkout
        self.manifest = read_manifest(changes / "manifest")
        self._own = changes / "files"
        # Not by looking each file up, as the storage can be slow.
        self._patched = {
            os.path.relpath(os.path.join(parent, name), str(self._own))
            for parent, directories, files in os.walk(str(self._own), onerror=_raise)
            for name in directories + files
        }

    def file(self, path: str) -> Path:
        return (self._own if path in self._patched else self.checkout) / path


def _raise(error: OSError) -> None:
    raise error
