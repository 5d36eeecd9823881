"""Puts generated files where setup.py and CMake look for them, and overlooks what upstream overlooks."""

import shutil
import subprocess
import sys


def empty(directory):
    directory.mkdir(parents=True, exist_ok=True)
    for entry in directory.iterdir():
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        else:
            entry.unlink()


def generate_fmha(project, directory, forced):
    stamp, source = directory / ".generation_complete", directory / "fmha_v2_sm90.cpp"
    if stamp.exists() and not forced:
        return
    print(f"-- Generating FMHA sources in {directory}")
    directory.mkdir(parents=True, exist_ok=True)
    stamp.unlink(missing_ok=True)
    text = subprocess.check_output([sys.executable, "-S", "setup.py"], cwd=project / "cpp/kernels/fmha_v2")
    if not source.exists() or source.read_bytes() != text:
        source.write_bytes(text)
    stamp.touch()


def copy_project(project, copy):
    """For --out-of-tree. The package is mirrored, but setuptools' build directory beside it stays."""
    shutil.rmtree(copy / "tensorrt_llm", ignore_errors=True)
    # Without the modes, as the checkout may be read-only.
    for source in [project / "setup.py", project / "requirements.txt", *(project / "tensorrt_llm").rglob("*")]:
        if source.is_file() and "__pycache__" not in source.parts:
            target = copy / source.relative_to(project)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)


def install(project, build_dir, package):
    empty(package / "libs")
    for pattern in ("*.so", "*.fatbin"):
        for library in (build_dir / "tensorrt_llm").glob(pattern):
            shutil.copy(library, package / "libs")
    # The include directory is never cleared, so a header that is gone from the source stays here.
    headers = project / "cpp/include/tensorrt_llm/deep_gemm"
    shutil.copytree(headers, package / "include/deep_gemm", dirs_exist_ok=True)
