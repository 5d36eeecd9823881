"""Writes, as JSON, what setup.py tells setuptools to pack. It runs in the project, after a build. Argument: the file."""

import json
import os
import runpy
import sys
from pathlib import Path

import setuptools
from setuptools.command import build_py

output = Path(sys.argv[1])
searches: list = []
opened: list = []


def recording(find, namespaces):
    def recorded(where=".", exclude=(), include=("*",)):
        found = find(where, exclude, include)
        if os.path.samefile(where, "."):
            searches.append({"include": list(include), "exclude": list(exclude), "namespaces": namespaces, "found": found[:]})
        return found

    return recorded


def setup(packages=(), package_data=None, exclude_package_data=None, package_dir=None, **others):
    inputs = [path for path in opened if isinstance(path, (str, bytes, os.PathLike))]
    inputs += [*(package_dir or {}).values(), *others.get("scripts", ()), *others.get("license_files", ())]
    inputs += [source for module in others.get("ext_modules", ()) for source in module.sources]
    inputs += [file for item in others.get("data_files", ()) for file in ([item] if isinstance(item, str) else item[1])]
    data = dict(package_data or {})
    # From version 69 on, setuptools adds type information unasked.
    data[""] = [*data.get("", ()), *getattr(build_py, "_IMPLICIT_DATA_FILES", ())]
    settings = "".join(file.read_text("utf-8") for file in (Path("pyproject.toml"), Path("setup.cfg")) if file.exists())
    overridden = " ".join(name for command in others.get("cmdclass", {}).values() for name in vars(command))
    rules = {
        "packages": list(packages),
        "searches": searches,
        "data": data,
        "excluded": exclude_package_data or {},
        "inputs": sorted({os.path.relpath(os.fsdecode(path)) for path in inputs}),
        # Each of these has a say in which files are packed.
        "complete": not any(others.get(key) for key in ("include_package_data", "py_modules"))
        and not any(table in settings for table in ("[project]", "[tool.setuptools", "[options"))
        and not any(word in overridden for word in ("find_", "data_files", "build_module", "build_package")),
    }
    output.write_text(json.dumps(rules))


setuptools.find_packages = recording(setuptools.find_packages, False)
setuptools.find_namespace_packages = recording(setuptools.find_namespace_packages, True)
setuptools.setup = setup
# So that a module which setup.py imports is opened too, and not only its bytecode.
sys.pycache_prefix, sys.dont_write_bytecode = os.devnull, True
sys.addaudithook(lambda event, arguments: event == "open" and opened.append(arguments[0]))
sys.argv = ["setup.py", "bdist_wheel"]
sys.path.insert(0, "")
runpy.run_path("setup.py", run_name="__main__")
