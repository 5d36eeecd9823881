"""Brings the packages that pip will ask for in a compile without internet. It runs in the checkout.

list: prints what this Python has.
download LISTED BUILD_DIR WHEELS: fills WHEELS, after build_wheel.py has configured. LISTED is from before that.
"""

import ast
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path


def installed():
    return {f"{package.metadata['Name']}=={package.version}" for package in metadata.distributions()}


def named_by_script():
    """What build_wheel.py installs by name, such as its stub generators after the compile."""
    for node in ast.walk(ast.parse(Path("scripts/build_wheel.py").read_bytes())):
        # Only commands count: a message may speak of pip too.
        if not (isinstance(node, ast.Call) and node.args and getattr(node.func, "id", "").endswith(("run", "call"))):
            continue
        # Of an f-string, the text after its last value, so that no name is cut short.
        last = node.args[0].values[-1:] if isinstance(node.args[0], ast.JoinedStr) else node.args[:1]
        text = "".join(str(part.value) for part in last if isinstance(part, ast.Constant))
        command = re.search(r"-m pip install (.*)", text)
        words = [word.strip("\"'") for word in command[1].split()] if command else []
        if all(re.fullmatch(r"\w[\w.,<>=!~*+\[\]-]*", word) for word in words):
            yield from words


def build_requirements(build_dir):
    """What the dependencies need that the compile packs with `pip wheel`, in an isolated environment."""
    for file in Path("cpp/tensorrt_llm").glob("*/CMakeLists.txt"):
        text = file.read_text(errors="replace")
        if not re.search(r"pip\s+wheel", text):
            continue
        for name in re.findall(r"FetchContent_MakeAvailable\((\w+)\)", text):
            source = build_dir / "_deps" / f"{name.lower()}-src"
            for project in [*source.glob("pyproject.toml"), *source.glob("*/pyproject.toml")]:
                yield from read_toml(project).get("build-system", {}).get("requires", ["setuptools", "wheel"])


def read_toml(file):
    try:
        import tomllib
    except ImportError:  # Before Python 3.11.
        from pip._vendor import tomli as tomllib
    return tomllib.loads(file.read_text())


def extra_indexes():
    files = Path().glob("requirements*.txt")
    text = "\n".join(file.read_text(errors="replace") for file in files)
    return sorted({f"--extra-index-url={url}" for url in re.findall(r"(?m)^--extra-index-url[= ]+(\S+)", text)})


def build_python(build_dir):
    cache = build_dir / "CMakeCache.txt"
    found = cache.exists() and re.search(r"(?m)^Python_EXECUTABLE:\w+=(.+)", cache.read_text(errors="replace"))
    return found[1] if found else sys.executable


def download(listed, build_dir, wheels):
    wheels.mkdir(exist_ok=True)
    # What went into the image's own Python is gone when this container ends.
    added = installed() - set(listed.read_text().splitlines())
    # Apart, because each is installed apart, and their versions need not agree.
    for options, requirements in [
        (["--no-deps", *extra_indexes()], added),
        ([], set(named_by_script())),
        ([], set(build_requirements(build_dir))),
    ]:
        command = [build_python(build_dir), "-m", "pip", "wheel", f"--wheel-dir={wheels}", *options]
        if requirements and subprocess.call([*command, *sorted(requirements)]):
            sys.exit(1)


if sys.argv[1] == "list":
    print("\n".join(installed()))
else:
    download(*map(Path, sys.argv[2:]))
