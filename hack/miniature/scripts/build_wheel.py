#!/usr/bin/env python3
"""A stand-in for TensorRT-LLM's build script, with its flags, stage lines and ways of failing.

Like the original, it pastes option values into shell commands, so tests meet the same hazards.
"""

import argparse
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent


def platform_tag(text):
    if not re.fullmatch(r"[A-Za-z0-9_]+", text):
        raise argparse.ArgumentTypeError(f"invalid platform tag: {text}")
    return text


def parse_arguments():
    cpus = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser()
    parser.add_argument("--build_type", "-b", default="Release", choices=["Release", "RelWithDebInfo", "Debug"])
    parser.add_argument("--generator", "-G", default="")
    parser.add_argument("--cuda_architectures", "-a")
    parser.add_argument("--install", "-i", action="store_true")
    parser.add_argument("--clean", "-c", action="store_true")
    parser.add_argument("--clean_wheel", action="store_true")
    parser.add_argument("--configure_cmake", action="store_true")
    parser.add_argument("--configure-only", action="store_true")
    parser.add_argument("--use_ccache", action="store_true")
    parser.add_argument("--use-3rdparty-cache", action="store_true")
    parser.add_argument("--fast_build", "-f", action="store_true")
    parser.add_argument("--job_count", "-j", nargs="?", const=cpus, default=cpus)
    parser.add_argument("--extra-cmake-vars", "-D", action="append", default=[])
    parser.add_argument("--extra-make-targets", nargs="+", default=[])
    parser.add_argument("--nccl_root")
    parser.add_argument("--nixl_root")
    parser.add_argument("--mooncake_root")
    parser.add_argument("--internal-cutlass-kernels-root", default="")
    parser.add_argument("--build_root", type=Path, default=os.environ.get("TRTLLM_BUILD_ROOT") or None)
    parser.add_argument("--out-of-tree", action="store_true")
    parser.add_argument("--build_dir", type=Path)
    parser.add_argument("--dist_dir", type=Path)
    parser.add_argument("--skip_building_wheel", "-s", action="store_true")
    parser.add_argument("--linking_install_binary", action="store_true")
    parser.add_argument("--micro_benchmarks", action="store_true")
    parser.add_argument("--nvtx", action="store_true")
    parser.add_argument("--skip-stubs", action="store_true")
    parser.add_argument("--generate_fmha", action="store_true")
    parser.add_argument("--no-venv", action="store_true")
    parser.add_argument("--nvrtc_dynamic_linking", action="store_true")
    parser.add_argument("--require_dynamic_attributions", action="store_true")
    parser.add_argument("--plat-name", type=platform_tag, default=f"linux_{platform.machine()}")
    parser.add_argument("--yes", "-y", action="store_true")
    parser.add_argument("--version-override")
    return parser.parse_args()


def record_invocation():
    ledger = os.environ.get("MINIATURE_LEDGER")
    if ledger:
        job = os.environ.get("SLURM_JOB_ID", "-")
        restarts = os.environ.get("SLURM_RESTART_COUNT", "0")
        with open(ledger, "a") as file:
            file.write(f"{job} {restarts} {shlex.join(sys.argv[1:])}\n")


def validate(args):
    if "70-real" in (args.cuda_architectures or ""):
        raise RuntimeError("Volta architecture is deprecated support.")
    if args.build_type != "Release" and not args.cuda_architectures:
        raise RuntimeError(f"Building {args.build_type} requires --cuda_architectures to be set explicitly.")
    if args.out_of_tree:
        if not args.build_root:
            raise RuntimeError("--out-of-tree requires --build_root")
        if args.skip_building_wheel or args.linking_install_binary or args.install or args.version_override:
            raise RuntimeError("--out-of-tree cannot be combined with an option that writes to the checkout")


def run(command):
    subprocess.run(command, shell=True, check=True)


def empty(directory):
    directory.mkdir(parents=True, exist_ok=True)
    for entry in directory.iterdir():
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        else:
            entry.unlink()


def choose_build_dir(args):
    suffix = "" if args.build_type == "Release" else f"_{args.build_type}"
    if args.build_dir:
        return args.build_dir.resolve()
    if args.build_root:
        return args.build_root / f"cpp-build{suffix}{'-oot' if args.out_of_tree else ''}"
    return PROJECT / "cpp" / f"build{suffix}"


def prepare_build_root(args):
    args.build_root = args.build_root.resolve()
    args.build_root.mkdir(parents=True, exist_ok=True)
    print(f"-- Out-of-tree build state under: {args.build_root}")
    if args.use_ccache:
        print(f"-- ccache directory: {os.environ.setdefault('CCACHE_DIR', str(args.build_root / 'ccache'))}")


def prepare_python(args):
    """Installs nothing, but writes where the original does, so a read-only checkout or home fails here too."""
    if not args.no_venv:
        name = f"venv-{sys.version_info.major}.{sys.version_info.minor}"
        venv = args.build_root / name if args.build_root else PROJECT / f".{name}"
        venv.mkdir(exist_ok=True)
        print(f"-- Using virtual environment at: {venv}")
    print(f"-- Installing requirements from {PROJECT / 'requirements-dev.txt'}")
    # pip says this of dependencies, long before there is a wheel.
    print("Successfully built miniature-dependency")
    (Path.home() / ".local").mkdir(parents=True, exist_ok=True)


def configure(args, build_dir):
    launcher = "ccache" if args.use_ccache else ""
    definitions = [
        f"CMAKE_BUILD_TYPE={args.build_type}",
        f"CMAKE_CUDA_ARCHITECTURES={args.cuda_architectures or 'all'}",
        f"CMAKE_CXX_COMPILER_LAUNCHER={launcher}",
        f"FAST_BUILD={'ON' if args.fast_build else 'OFF'}",
        f"NVTX_DISABLE={'OFF' if args.nvtx else 'ON'}",
        f"MINIATURE_NO_CUDA={os.environ.get('MINIATURE_NO_CUDA') or 0}",
        f"MINIATURE_HUNGRY={os.environ.get('MINIATURE_HUNGRY') or 0}",
    ]
    definitions += [part for value in args.extra_cmake_vars for part in value.split(";")]
    options = " ".join(f'"-D{definition}"' for definition in definitions)
    generator = f" -G{args.generator}" if args.generator else ""
    command = f"cmake --no-warn-unused-cli {options}{generator} -S {PROJECT / 'cpp'} -B {build_dir}"
    print("CMake Configure command: ")
    print(command)
    run(command)


def compile_targets(args, build_dir):
    targets = " ".join(["build_wheel_targets", *args.extra_make_targets])
    command = f"cmake --build {build_dir} --config {args.build_type} --parallel {args.job_count} --target {targets}"
    print("CMake Build command: ")
    print(command)
    run(command)


def assemble_package(args, build_dir):
    package = PROJECT / "tensorrt_llm"
    if args.out_of_tree:
        staging = args.build_root / "package"
        empty(staging)
        for source in package.rglob("*.py"):
            copy = staging / source.relative_to(PROJECT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
        package = staging / "tensorrt_llm"
    empty(package / "libs")
    for pattern in ("*.so", "*.fatbin"):
        for library in (build_dir / "tensorrt_llm").glob(pattern):
            shutil.copy(library, package / "libs")
    return package


def resolve_version(override):
    file = PROJECT / "tensorrt_llm" / "version.py"
    version = re.search(r'__version__ = "(.+)"', file.read_text())[1]
    if override:
        version = version + override if override[0] in ".+" else override
        file.write_text(f'__version__ = "{version}"\n')
    return version


def main():
    record_invocation()
    args = parse_arguments()
    validate(args)
    os.chdir(PROJECT)
    version = resolve_version(args.version_override)
    if args.build_root:
        prepare_build_root(args)
    prepare_python(args)

    build_dir = choose_build_dir(args)
    if args.clean:
        empty(build_dir)
    # Changed options are ignored on an existing build directory, as in most checkouts in use.
    if args.configure_cmake or args.configure_only or not (build_dir / "CMakeFiles").exists():
        configure(args, build_dir)
    if args.configure_only:
        return
    compile_targets(args, build_dir)
    package = assemble_package(args, build_dir)
    if args.skip_building_wheel or os.environ.get("MINIATURE_NO_WHEEL") == "1":
        return

    dist_dir = args.dist_dir or (args.build_root / "dist" if args.out_of_tree else PROJECT / "build")
    dist_dir.mkdir(parents=True, exist_ok=True)
    if args.clean or args.clean_wheel:
        empty(dist_dir)
    run(f"{sys.executable} scripts/pack_wheel.py {package} {dist_dir} {version} {args.plat_name}")


if __name__ == "__main__":
    main()
