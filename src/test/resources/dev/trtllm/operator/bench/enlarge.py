"""enlarge.py CHECKOUT PACKAGES PERCENT: gives a clone of the miniature weight, and puts its requirements in the index."""

import random
import sys
import zipfile
from pathlib import Path

CHECKOUT, PACKAGES, PERCENT = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
RANDOM = random.Random(1)
MIB = 1 << 20
WORDS = "batch block cache draft expert head layer logits mask rank scale shard slot token weight window".split()

TEST = '''"""check.py PYTHON_VALUE CPP_VALUE: passes only on an installed wheel that has both edits."""

import ctypes
import subprocess
import sys
from pathlib import Path

import miniature_library0
import tensorrt_llm
from tensorrt_llm.edited import VALUE

package = Path(tensorrt_llm.__file__).parent
assert list(package.parent.glob("tensorrt_llm-*.dist-info")), f"{package} is not installed"
found = [VALUE, ctypes.CDLL(str(package / "libs/libtensorrt_llm.so")).editedValue()]
assert found == [int(value) for value in sys.argv[1:]], found
subprocess.run(["trtllm-bench"], check=True)
print("The test passed.")
'''


def scaled(count):
    return range(max(1, count * PERCENT // 100))


def write(name, content):
    file = CHECKOUT / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())


def functions(template, count):
    return "".join(
        template.format(*RANDOM.sample(WORDS, 3), index=index, number=RANDOM.randrange(10**6)) for index in range(count)
    )


def module():
    body = "    {0} = [{1} * {number} for {1} in range({2}) if {1} % 3]\n    return sum({0}) // (len({0}) or 1)\n"
    return functions("def {0}_{1}_{index}({2}):\n" + body + "\n\n", 50)


def header():
    return functions("inline int {0}_{1}_{index}(int {2})\n{{\n    return {2} * {number};\n}}\n\n", 80)


def binary(mebibytes):
    """Compresses to half its size, and quickly, so that packing costs no more than it must."""
    return b"".join(RANDOM.randbytes(4096) + bytes(4096) for _ in range(mebibytes * MIB // 8192))


def add_files():
    for index in scaled(1500):
        write(f"tensorrt_llm/models{index // 50}/__init__.py", "")
        write(f"tensorrt_llm/models{index // 50}/model{index}.py", module())
        write(f"cpp/include/tensorrt_llm/deep_gemm/part{index // 50}/tile{index}.h", header())
        write(f"tests/unittest/part{index // 50}/test_{index}.py", module())
        write(f"examples/part{index // 50}/example{index}.py", module())
    write("tensorrt_llm/edited.py", "VALUE = 0\n")
    write("tests/check.py", TEST)


def add_kernels():
    template = (CHECKOUT / "cpp/tensorrt_llm/kernels/large.cpp.in").read_text()
    for index in scaled(200):
        edited = '\nextern "C" int editedValue() { return 0; }\n' if index == 0 else ""
        write(f"cpp/tensorrt_llm/kernels/large{index}.cpp", template.replace("@index@", str(index + 1)) + edited)
    # As upstream's prebuilt kernels, they come from Git LFS and are linked into the main library.
    for index in scaled(100):
        name = f"tensorrt_llm/kernels/cubin/fmha{index}.cubin"
        write(f"cpp/{name}", binary(4))
        write(
            f"cpp/tensorrt_llm/kernels/cubin{index}.cpp",
            f'asm(".pushsection .rodata; .incbin \\"../{name}\\"; .popsection");\n',
        )
    with open(CHECKOUT / ".gitattributes", "a") as attributes:
        attributes.write("*.cubin filter=lfs diff=lfs merge=lfs -text\n")


def add_requirements():
    for index in scaled(20):
        name = f"miniature_library{index}"
        info = f"{name}-1.0.dist-info"
        files = {f"{name}/part{part}.py": module() for part in range(100)}
        files[f"{name}/__init__.py"] = ""
        files[f"{name}/native.bin"] = binary(10)
        files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\nName: {name.replace('_', '-')}\nVersion: 1.0\n"
        files[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        files[f"{info}/RECORD"] = "".join(f"{file},,\n" for file in [*files, f"{info}/RECORD"])
        with zipfile.ZipFile(PACKAGES / f"{name}-1.0-py3-none-any.whl", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as wheel:
            for file, content in files.items():
                wheel.writestr(file, content)
        with open(CHECKOUT / "requirements.txt", "a") as requirements:
            requirements.write(name.replace("_", "-") + "\n")


add_files()
add_kernels()
add_requirements()
