"""Makes a warm checkout hold a build's source. Only files that differ are written, so Make and Ninja
compile only what follows from them. Arguments: the checkout, its changes, the warm checkout's directory.
"""

import json
import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Container, Optional

from source_tree import LINK, SUBMODULE, SourceTree

# A build directory does not notice all changes to these, such as a patch for a dependency that it has cloned.
STARTS_AFRESH = re.compile(r"3rdparty/|scripts/build_wheel\.py\Z|(.*/)?\.gitattributes\Z")


def stamp(file: Path, mode: str) -> Optional[list]:
    """Changes if a build has written to a source file, as --version-override does."""
    with suppress(FileNotFoundError, NotADirectoryError):
        found = file.lstat()
        return [] if mode == SUBMODULE else [found.st_size, found.st_mtime_ns]
    return None


def remove(file: Path) -> None:
    if file.is_dir() and not file.is_symlink():
        shutil.rmtree(str(file))
    elif os.path.lexists(str(file)):
        file.unlink()


def remove_generated(target: Path, directory: str, sources: Container[str]) -> None:
    """What an earlier build put into the package would be packed, even if this one does not make it."""
    for entry in list(os.scandir(str(target / directory))):
        path = directory + "/" + entry.name
        if path in sources:
            continue
        if entry.is_dir(follow_symlinks=False):
            remove_generated(target, path, sources)
            with suppress(OSError):
                os.rmdir(entry.path)
        else:
            os.unlink(entry.path)


def copy_git_file(source: str, target: str) -> None:
    """Objects are large and never change, so they are shared where the storage has hard links."""
    if "/.git/objects/" in source:
        with suppress(OSError):
            return os.link(source, target)
    shutil.copy(source, target)


def main(checkout: Path, changes: Path, warm: Path) -> None:
    tree, target, record = SourceTree(checkout, changes), warm / "source", warm / "files.json"
    state = json.loads(record.read_text()) if record.exists() else {"checkout": "", "files": {}}
    had = state["files"]
    differing = {path for path in had.keys() | tree.manifest.keys() if tuple(had.get(path, ())[:2]) != tree.manifest.get(path)}
    # Make and Ninja go by the time of a link's target, which may be old.
    relinked = any(tree.manifest[path].mode == LINK for path in differing & tree.manifest.keys())
    if not had or relinked or any(map(STARTS_AFRESH.match, differing)):
        remove(target)
        state["checkout"], had = "", {}
    stale = {path for path, (mode, _, known) in had.items() if path in differing or stamp(target / path, mode) != known}
    # A new header may hide one of its name further along the include path. Whatever used that one must be compiled.
    new_names = {os.path.basename(path) for path in tree.manifest.keys() - had.keys() if path.startswith("cpp/")}
    stale.update(path for path in had if os.path.basename(path) in new_names)
    for path in stale:
        remove(target / path)
        del had[path]
        with suppress(OSError):
            os.removedirs(str((target / path).parent))
    missing = sorted(tree.manifest.keys() - had.keys())
    for parent in {(target / path).parent for path in missing}:
        parent.mkdir(parents=True, exist_ok=True)
    for path in missing:
        mode, blob = tree.manifest[path]
        remove(target / path)
        if mode == SUBMODULE:
            shutil.copytree(str(tree.file(path)), str(target / path), symlinks=True, copy_function=copy_git_file)
        else:
            shutil.copy(str(tree.file(path)), str(target / path), follow_symlinks=mode != LINK)
        had[path] = [mode, blob, stamp(target / path, mode)]
    remove_generated(target, "tensorrt_llm", had)
    if state["checkout"] != str(checkout):
        remove(target / ".git")
        shutil.copytree(str(checkout / ".git"), str(target / ".git"), symlinks=True, copy_function=copy_git_file)
    record.write_text(json.dumps({"checkout": str(checkout), "files": had}))
    print("trtllm-operator: wrote {} of the {} source files into {}".format(len(missing), len(had), target))


main(*map(Path, sys.argv[1:]))
