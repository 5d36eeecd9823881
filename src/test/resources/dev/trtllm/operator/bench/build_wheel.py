"""A stand-in for the build script with no compiler: waits to be told, packs a wheel, notes the time."""

import sys
import time
import zipfile
from pathlib import Path

while not Path("go").exists():
    time.sleep(0.2)
with zipfile.ZipFile(Path(sys.argv[-1], "tensorrt_llm-0-py3-none-any.whl"), "w") as wheel:
    for part in ("WHEEL", "METADATA", "RECORD"):
        wheel.writestr("tensorrt_llm-0.dist-info/" + part, "")
Path("ended").write_text(str(time.time_ns()))
