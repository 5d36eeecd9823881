"""cuda_targets.py BUILD_DIR [ARCHITECTURE...]: prints the GPU targets that CMake has arranged to compile.

Exits with 3, and says why, if they leave out one of the architectures, and with 2 if it cannot tell. TensorRT-LLM folds
an architecture into an earlier one in silence, and its log and CMake's cache show only the request.
"""

import re
import sys
from pathlib import Path

# Where TensorRT-LLM means an earlier target to serve, and adds at most a few kernels of the architecture's own.
SERVED_BY = {"89": {"86", "80"}, "103": {"100f"}, "121": {"120f"}}


def build_files(directory):
    if "CMAKE_GENERATOR:INTERNAL=Ninja" in (directory / "CMakeCache.txt").read_text(errors="replace"):
        return [directory / "build.ninja", *directory.glob("CMakeFiles/impl-*.ninja")]
    # A search would be slow, and would find the targets of earlier configurations too.
    targets = (directory / "CMakeFiles/TargetDirectories.txt").read_text().splitlines()
    return [file for file in (Path(target, "flags.make") for target in targets) if file.exists()]


def compiled_targets(directory):
    found = set()
    for file in build_files(directory):
        with file.open(errors="replace") as lines:
            for line in lines:
                found.update(re.findall(r"(?:arch=compute_|code=\[?sm_)(\d+[af]?)", line))
    return found


def is_served(number, targets):
    return bool(targets & {number, number + "a", number + "f", *SERVED_BY.get(number, ())})


def main(directory, *architectures):
    try:
        targets = compiled_targets(Path(directory))
    except (OSError, UnicodeError):
        return 2
    if not targets:
        return 2
    names = sorted(targets, key=lambda target: (int(target.rstrip("af")), target))
    numbers = re.findall(r"\d+", " ".join(architectures))
    missing = [number for number in numbers if not is_served(number, targets)]
    if missing:
        print(f"This checkout would compile nothing for {' or '.join(missing)}: its targets are {', '.join(names)}.")
        return 3
    print(" ".join(names))
    return 0


sys.exit(main(*sys.argv[1:]))
