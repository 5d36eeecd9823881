"""Decides how a donor's wheel must change to equal a full build's. In any doubt, the answer is to compile."""

import hashlib
import os
import posixpath
import re
from typing import Dict, Iterable, NamedTuple, Optional, Set
from zipfile import ZipFile

from package_rules import PackageRules, directories, parents
from source_tree import EXECUTABLE, LINK, SUBMODULE, Manifest, SourceTree, differences

ALLOWED = re.compile(r"tensorrt_llm/.*\.(pyi?|ya?ml|json|md|jinja|csv)\Z|(triton_kernels|docs|tests|examples)/", re.S)
# Python that becomes C++ or is compiled, the directories that a build fills, and what steers a checkout.
EXCEPTED = re.compile(
    r"tensorrt_llm/(version\.py\Z|runtime/kv_cache_manager_v2/|(libs|include|bindings|deep_ep|deep_gemm|flash_mla|scripts)/"
    r"|(bindings|[^/]*_cpp_tllm|[^/]*_agent_binding)\.pyi\Z)|.*/\.gitattributes\Z",
    re.S,
)


class MustCompile(Exception):
    def __init__(self, path: str, why: str = "") -> None:
        super().__init__(path, why)
        self.path, self.why = path, why


class Content(NamedTuple):
    data: bytes
    attributes: int


def is_native(path: str, manifest: Manifest) -> bool:
    makes_headers = "scripts/generate_fmha_params.py" in manifest and path.startswith("tensorrt_llm/_torch/attention/backends/")
    return makes_headers or not ALLOWED.match(path) or bool(EXCEPTED.match(path))


def is_within(path: str, places: Set[str]) -> bool:
    return not places.isdisjoint((".", path, *parents(path)))


def refuse_any(paths: Iterable[str], why: str = "") -> None:
    for path in sorted(paths):
        raise MustCompile(path, why)


def wheel_changes(old: Manifest, tree: SourceTree, rules: PackageRules, wheel: ZipFile) -> Dict[str, Optional[Content]]:
    """The entries to write, and with None those to leave out. No native file may differ."""
    new, names = tree.manifest, set(wheel.namelist())
    changed = differences(old, new)
    special = {path for each in (old, new) for path, entry in each.items() if entry.mode in (LINK, SUBMODULE)}
    refuse_any(changed & special, "it is a link or a submodule")
    refuse_any((path for path in changed if os.fsencode(path) != path.encode("utf-8", "replace")), "its name is not UTF-8 here")
    refuse_any((path for path in changed if ".py/" in path), "setuptools may take its directory for a module")
    inputs, targets = set(rules.inputs), link_targets(tree, names)
    refuse_any((path for path in changed if is_within(path, inputs)), "setup.py uses it")
    refuse_any((path for path in changed if is_within(path, targets)), "a link leads to it")
    generated = names - old.keys()
    of_build = generated | (directories(generated) - directories(old))
    refuse_any((path for path in changed if is_within(path, of_build)), "the build writes there")
    rewritten = (path for path in changed & names if blob_id(wheel.read(path), len(old[path].blob)) != old[path].blob)
    refuse_any(rewritten, "the wheel does not hold it as git does")

    # Whether each is a module. An edit alone needs no rules: the file is packed if it was before.
    packed = dict.fromkeys(names, True)
    reshaped = {path for path in changed if path not in old or path not in new or old[path].mode != new[path].mode}
    if reshaped:
        packed = packed_after(old, new, rules, names, min(reshaped))
        refuse_any(((packed.keys() ^ names) & special), "it is a link or a submodule")

    changes: Dict[str, Optional[Content]] = dict.fromkeys(names - packed.keys())
    plain = wheel.getinfo("tensorrt_llm/__init__.py").external_attr & ~(0o111 << 16)
    for path in (changed & packed.keys()) | (packed.keys() - names):
        if path in names and path not in reshaped:
            attributes = wheel.getinfo(path).external_attr
        else:
            # setuptools keeps the mode of data, but not that of a module.
            runs = new[path].mode == EXECUTABLE and not packed[path]
            attributes = plain | (plain & 0o444 << 16) >> 2 if runs else plain
        changes[path] = Content(tree.file(path).read_bytes(), attributes)
    return changes


def packed_after(old: Manifest, new: Manifest, rules: PackageRules, names: Set[str], culprit: str) -> Dict[str, bool]:
    """The wheel's entries once files have come and gone. The rules count only if they explain the donor."""
    generated = names - old.keys()
    before, after = rules.packed(generated | old.keys()), rules.packed(generated | new.keys())
    unexplained = [path for path in (before.keys() ^ names) - generated if not is_native(path, old)]
    if not rules.complete or any(old[path].mode != LINK for path in unexplained):
        raise MustCompile(culprit, "it is not certain which files setup.py packs")
    # The wheel's metadata lists the packages at the top.
    tops = [{each.split("/")[0] for each in rules.packages(generated | tree.keys())} for tree in (old, new)]
    moved = before.keys() ^ after.keys()
    if tops[0] != tops[1] or any(path in generated or is_native(path, new) for path in moved):
        raise MustCompile(culprit, "that changes which packages there are")
    # Behind a link to a directory are files that no manifest lists.
    links = {path for path, entry in new.items() if entry.mode in (LINK, SUBMODULE)}
    if directories(links) & (rules.packages(generated | new.keys()) - rules.packages(generated | old.keys())):
        raise MustCompile(culprit, "the new package holds a link")
    return {path: after.get(path, True) for path in names ^ moved}


def link_targets(tree: SourceTree, names: Set[str]) -> Set[str]:
    """What the compile or the wheel reaches through links."""
    links = {path for path, entry in tree.manifest.items() if entry.mode == LINK}
    in_wheel = names | directories(names)
    reached = {link for link in links if link in in_wheel or link.startswith(("cpp/", "3rdparty/", "scripts/", "tensorrt_llm/"))}
    targets: Set[str] = set()
    while reached:
        links -= reached
        targets |= {posixpath.normpath(posixpath.join(posixpath.dirname(link), os.readlink(str(tree.file(link))))) for link in reached}
        reached = {link for link in links if is_within(link, targets) or link in directories(targets)}
    return targets


def blob_id(data: bytes, digits: int) -> str:
    return (hashlib.sha1 if digits == 40 else hashlib.sha256)(b"blob %d\0" % len(data) + data).hexdigest()
