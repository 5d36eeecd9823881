"""Which files of a tree setuptools packs, by what read_setup.py recorded."""

import json
import re
from fnmatch import fnmatchcase, translate
from pathlib import Path
from typing import Dict, Iterable, Iterator, List, Pattern, Set


def parents(path: str) -> Iterator[str]:
    while "/" in path:
        path = path.rpartition("/")[0]
        yield path


def directories(paths: Iterable[str]) -> Set[str]:
    nearest = {path.rpartition("/")[0] for path in paths} - {""}
    return nearest.union(*map(parents, nearest))


def glob_expression(pattern: str) -> str:
    """As glob.glob has it: no wildcard matches a slash, or the dot that hides a file."""
    parts = []
    for part in (pattern + "/*" if pattern.endswith("**") else pattern).split("/"):
        if part == "**":
            parts.append(r"(?:(?!\.)[^/]+/)*")
            continue
        tokens = re.findall(r"\[!?.[^]]*]|.", part)
        wild = {"*": "[^/]*", "?": "[^/]"}
        body = "".join(wild.get(token) or (re.sub(r"^\[!", "[^/", token) if token[1:] else re.escape(token)) for token in tokens)
        parts.append(("" if part.startswith(".") else r"(?!\.)") + body + "/")
    return "".join(parts)[:-1] + r"\Z"


def any_of(expressions: Iterable[str]) -> Pattern[str]:
    return re.compile("|".join(expressions) or "(?!)")


class PackageRules:
    def __init__(self, file: Path) -> None:
        self._rules = json.loads(file.read_text())
        # The files and directories that go into the wheel, or its metadata, by another way.
        self.inputs: List[str] = self._rules["inputs"]
        self.complete: bool = self._rules["complete"]

    def packages(self, paths: Set[str]) -> Set[str]:
        """The packages' directories."""
        searches = self._rules["searches"]
        found = {name for search in searches for name in search["found"]}
        listed = set(self._rules["packages"])
        names = listed - found
        for directory in directories(paths):
            name = directory.replace("/", ".")
            regular = all(each + "/__init__.py" in paths for each in (directory, *parents(directory)))
            if "." not in directory and any(self._finds(search, name, regular) for search in searches):
                names.add(name)
        return {name.replace(".", "/") for name in names - (found - listed)}

    @staticmethod
    def _finds(search: dict, name: str, regular: bool) -> bool:
        return (
            (regular or search["namespaces"])
            and any(fnmatchcase(name, pattern) for pattern in search["include"])
            and not any(fnmatchcase(name, pattern) for pattern in (*search["exclude"], "ez_setup", "*__pycache__"))
        )

    def packed(self, paths: Set[str]) -> Dict[str, bool]:
        """The paths that are packed, each with whether it is a module rather than data."""
        patterns = {
            package: (
                any_of(map(glob_expression, self._patterns("data", package))),
                any_of(map(translate, self._patterns("excluded", package))),
            )
            for package in self.packages(paths)
        }
        packed = {}
        for path in paths:
            directory, _, name = path.rpartition("/")
            if directory in patterns and name.endswith(".py") and not name.startswith("."):
                packed[path] = True
                continue
            for package in filter(patterns.__contains__, parents(path)):
                data, excluded = patterns[package]
                rest = path[len(package) + 1 :]
                if data.match(rest) and not excluded.match(rest):
                    packed[path] = False
        return packed

    def _patterns(self, kind: str, package: str) -> List[str]:
        return [pattern for key in ("", "*", package.replace("/", ".")) for pattern in self._rules[kind].get(key, ())]
