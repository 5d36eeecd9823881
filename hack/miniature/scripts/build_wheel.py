#!/usr/bin/env python3
"""A stand-in for TensorRT-LLM's build script, with its flags, stage lines and ways of failing.

Like the original, it pastes option values into shell commands, so tests meet the same hazards.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import staging
import venvs

PROJECT = Path(__file__).resolve().parent.parent
# Leaves out all that downloads, which takes most of a build's time.
LIGHT = os.environ.get("MINIATURE_LIGHT") == "1"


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
    parser.add_argument("--plat-name", type=platform_tag)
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


def run(command, cwd=None):
    subprocess.run(command, shell=True, check=True, cwd=cwd)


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
    os.environ.setdefault("TRTLLM_WHEEL_STAGING_DIR", str(args.build_root / "wheel-staging"))
    if args.use_ccache:
        print(f"-- ccache directory: {os.environ.setdefault('CCACHE_DIR', str(args.build_root / 'ccache'))}")


def prepare_python(args):
    name = f"venv-{sys.version_info.major}.{sys.version_info.minor}"
    (Path.home() / ".local").mkdir(parents=True, exist_ok=True)
    if args.no_venv:
        # The original would install into the machine's own Python.
        directory = Path.home() / ".local" / f"miniature-{name}"
        print(f"-- Explicitly requested by user, using environment {directory} as is.")
    else:
        directory = args.build_root / name if args.build_root else PROJECT / f".{name}"
        print(f"-- Using virtual environment at: {directory}")
    venvs.forget_other_indexes()
    python = venvs.create(directory)
    print(f"-- Installing requirements from {PROJECT / 'requirements-dev.txt'} into {directory}...")
    if LIGHT:
        # pip says this of dependencies, long before there is a wheel.
        print("Successfully built miniature-dependency")
    else:
        run(f'"{python}" -m pip install -r "{PROJECT}/requirements-dev.txt"')
    return python


def configure(args, build_dir, python, fmha_dir):
    launcher = "ccache" if args.use_ccache else ""
    definitions = [
        f"CMAKE_BUILD_TYPE={args.build_type}",
        f"CMAKE_CUDA_ARCHITECTURES={args.cuda_architectures or 'all'}",
        f"CMAKE_CXX_COMPILER_LAUNCHER={launcher}",
        f"FAST_BUILD={'ON' if args.fast_build else 'OFF'}",
        f"NVTX_DISABLE={'OFF' if args.nvtx else 'ON'}",
        f"Python_EXECUTABLE={python}",
        f"TRTLLM_FMHA_GEN_DIR={fmha_dir}",
        f"MINIATURE_SERVER={venvs.sandbox('server')}",
    ]
    for name in ("MINIATURE_NO_CUDA", "MINIATURE_HUNGRY", "MINIATURE_LARGE", "MINIATURE_LIGHT"):
        definitions.append(f"{name}={os.environ.get(name) or 0}")
    if args.use_3rdparty_cache:
        cache = os.environ.get("TRTLLM_FETCHCONTENT_CACHE") or PROJECT / "3rdparty/.cache_3rdparty"
        definitions.append(f"TRTLLM_FETCHCONTENT_CACHE={cache}")
    definitions += [part for value in args.extra_cmake_vars for part in value.split(";")]
    options = " ".join(f'"-D{definition}"' for definition in definitions)
    generator = f" -G{args.generator}" if args.generator else ""
    command = f"cmake --no-warn-unused-cli {options}{generator} -S {PROJECT / 'cpp'}"
    print("CMake Configure command: ")
    print(command)
    run(command, cwd=build_dir)


def compile_targets(args, build_dir):
    targets = " ".join(["build_wheel_targets", *args.extra_make_targets])
    command = f"cmake --build . --config {args.build_type} --parallel {args.job_count} --target {targets}"
    print("CMake Build command: ")
    print(command)
    run(command, cwd=build_dir)


def generate_stubs(python, package):
    run(f'"{python}" -m pip install miniature-stubgen')
    run(f'"{python}" -m miniature_stubgen', cwd=package)


def pack(args, python, project):
    dist_dir = args.dist_dir or (args.build_root / "dist" if args.out_of_tree else PROJECT / "build")
    dist_dir.mkdir(parents=True, exist_ok=True)
    if args.clean or args.clean_wheel:
        staging.empty(dist_dir)
        if directory := os.environ.get("TRTLLM_WHEEL_STAGING_DIR"):
            staging.empty(Path(directory, "build"))
    option = f" --plat-name={args.plat_name}" if args.plat_name else ""
    run(f'"{python}" -W ignore {PROJECT}/scripts/pack_wheel.py {dist_dir.resolve()}{option}', cwd=project)


def override_version(override):
    file = PROJECT / "tensorrt_llm" / "version.py"
    version = re.search(r'__version__ = "(.+)"', file.read_text())[1]
    if override[0] not in ".+":
        version = override
    elif not version.endswith(override):
        version += override
    file.write_text(f'__version__ = "{version}"\n')


def main():
    record_invocation()
    args = parse_arguments()
    validate(args)
    os.chdir(PROJECT)
    if args.version_override:
        override_version(args.version_override)
    if args.build_root:
        prepare_build_root(args)
    python = prepare_python(args)

    build_dir = choose_build_dir(args)
    build_dir.mkdir(parents=True, exist_ok=True)
    if args.clean:
        staging.empty(build_dir)
    in_tree = PROJECT / "cpp/tensorrt_llm/kernels/contextFusedMultiHeadAttention"
    fmha_dir = (args.build_root / "fmha-gen" if args.out_of_tree else in_tree) / "fmha_v2_cu"
    staging.generate_fmha(PROJECT, fmha_dir, forced=args.clean or args.generate_fmha)
    # Changed options are ignored on an existing build directory, as in most checkouts in use.
    if args.configure_cmake or args.configure_only or not (build_dir / "CMakeFiles").exists():
        configure(args, build_dir, python, fmha_dir)
    if args.configure_only:
        return
    compile_targets(args, build_dir)

    project = PROJECT
    if args.out_of_tree:
        project = args.build_root / "package"
        staging.copy_project(PROJECT, project)
    staging.install(PROJECT, build_dir, project / "tensorrt_llm")
    if not (args.skip_stubs or LIGHT):
        generate_stubs(python, project / "tensorrt_llm")
    if not args.skip_building_wheel and os.environ.get("MINIATURE_NO_WHEEL") != "1":
        pack(args, python, project)


if __name__ == "__main__":
    main()
