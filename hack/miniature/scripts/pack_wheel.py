"""pack_wheel.py DIST_DIR [OPTION...]: calls setuptools in the current directory, as `python -m build` does."""

import sys

from setuptools import build_meta

print("* Building wheel...", flush=True)
name = build_meta.build_wheel(sys.argv[1], {"--build-option": sys.argv[2:]})
print(f"Successfully built {name}")
