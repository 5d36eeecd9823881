"""A stand-in for build_wheel.py that needs no compiler.

It keeps the miniature's ledger and gate, and then does as STAND_IN_ENDING says.
"""

import os
import re
import sys
import time
import zipfile

job = os.environ["SLURM_JOB_ID"]
with open(os.environ["MINIATURE_LEDGER"], "a") as ledger:
    ledger.write(f"{job} {os.environ.get('SLURM_RESTART_COUNT', '0')} {' '.join(sys.argv[1:])}\n")

gate = os.environ.get("MINIATURE_GATE")
deadline = time.monotonic() + 900
while gate and not os.path.exists(gate):
    if time.monotonic() > deadline:
        sys.exit("the gate never opened")
    time.sleep(0.2)

ending = os.environ.get("STAND_IN_ENDING", "wheel")
if ending == "error":
    sys.exit("broken.cpp:1:23: error: 'undeclared' was not declared in this scope")
if ending == "nothing":
    sys.exit(0)

dist = re.search(r"--dist_dir (\S+)", " ".join(sys.argv))[1]
path = "/dev/full" if ending == "full" else f"{dist}/tensorrt_llm-0.0.0-py3-none-any.whl"
info = "tensorrt_llm-0.0.0.dist-info"
files = {
    "tensorrt_llm/__init__.py": f"job = {job}\n",
    f"{info}/METADATA": "Metadata-Version: 2.1\nName: tensorrt_llm\nVersion: 0.0.0\n",
    f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
}
with open(path, "wb") as file, zipfile.ZipFile(file, "w") as wheel:
    for name, text in files.items():
        wheel.writestr(name, text)
    wheel.writestr(f"{info}/RECORD", "".join(f"{name},,\n" for name in [*files, f"{info}/RECORD"]))
