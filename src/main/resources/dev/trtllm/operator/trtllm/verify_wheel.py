"""Opens the wheel in a directory, and prints its path, digest and size; or else what is wrong.

Exits with 3 if its name is for another CPU than the one that it was compiled on.
"""

import hashlib
import platform
import re
import sys
import zipfile
import zlib
from pathlib import Path


def fail(problem, status=1):
    print(problem)
    sys.exit(status)


wheels = sorted(Path(sys.argv[1]).glob("tensorrt_llm*.whl"), key=lambda path: path.stat().st_mtime)
if not wheels:
    fail("wrote no wheel to " + sys.argv[1])
wheel = wheels[-1]

try:
    with zipfile.ZipFile(wheel) as archive:
        damaged = archive.testzip()
        names = archive.namelist()
except (zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
    fail(f"{wheel.name} does not open ({error})")
if damaged:
    fail(f"{damaged} in {wheel.name} is damaged")
for part in ("WHEEL", "METADATA", "RECORD"):
    if not any(name.endswith(".dist-info/" + part) for name in names):
        fail(f"{wheel.name} has no {part} file")
tagged = re.search(r"_(x86_64|aarch64|ppc64le)$", wheel.stem)
if tagged and tagged[1] != platform.machine():
    fail(f"{wheel.name} is tagged for {tagged[1]}, but was compiled on {platform.machine()}.", 3)

digest = hashlib.sha256()
with wheel.open("rb") as file:
    for block in iter(lambda: file.read(1 << 20), b""):
        digest.update(block)
print(f"wheel={wheel}\nsha256={digest.hexdigest()}\nsizeBytes={wheel.stat().st_size}")
