"""make_packages.py DIRECTORY: writes the wheels that the miniature's build downloads."""

import sys
import zipfile
from pathlib import Path

STUBGEN = """
from pathlib import Path

Path("bindings").mkdir(exist_ok=True)
for source in Path("libs").glob("*.so"):
    Path("bindings", source.stem + ".pyi").write_text("def cudaArchitectures() -> bytes: ...\\n")
"""

BACKEND = """
import zipfile


def build_wheel(directory, config_settings=None, metadata_directory=None):
    name, info = "nccl_extensions-1.0-py3-none-any.whl", "nccl_extensions-1.0.dist-info/"
    with zipfile.ZipFile(f"{directory}/{name}", "w") as wheel:
        wheel.writestr(info + "METADATA", "Metadata-Version: 2.1\\nName: nccl-extensions\\nVersion: 1.0\\n")
        wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
    return name
"""


def write_wheel(module, code="", requires=None):
    info = f"{module}-1.0.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {module.replace('_', '-')}\nVersion: 1.0\n"
    files = {
        f"{module}.py": code,
        f"{info}/METADATA": metadata + (f"Requires-Dist: {requires}\n" if requires else ""),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{name},,\n" for name in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(Path(sys.argv[1], f"{module}-1.0-py3-none-any.whl"), "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)


Path(sys.argv[1]).mkdir(parents=True)
write_wheel("miniature_runtime")
write_wheel("miniature_devtools")
write_wheel("miniature_parser")
write_wheel("miniature_stubgen", "import miniature_parser\n" + STUBGEN, requires="miniature-parser")
write_wheel("miniature_backend", BACKEND)
