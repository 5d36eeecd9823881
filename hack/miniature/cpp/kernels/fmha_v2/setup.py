"""Prints the source of the attention kernels. build_wheel.py does not notice when this file changes."""

HEAD_SIZES = [64, 128]

for size in HEAD_SIZES:
    print(f'extern "C" int fmha_v2_head_{size}()\n{{\n    return {size};\n}}')
