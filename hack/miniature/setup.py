"""Packs the miniature. As upstream, setuptools stages in build/lib.*, and never removes a file from there."""

import os
import re
from pathlib import Path

from setuptools import Distribution, find_packages, setup


class PlatformDistribution(Distribution):
    def has_ext_modules(self):
        return True


options = {}
if staging := os.environ.get("TRTLLM_WHEEL_STAGING_DIR"):
    os.makedirs(staging, exist_ok=True)
    options = {"build": {"build_base": f"{staging}/build"}, "egg_info": {"egg_base": staging}}

setup(
    name="tensorrt_llm",
    version=re.search(r'"(.+)"', Path("tensorrt_llm/version.py").read_text())[1],
    distclass=PlatformDistribution,
    packages=find_packages(include=["tensorrt_llm*", "triton_kernels*", "examples*"]),
    package_data={
        "tensorrt_llm": ["libs/*", "include/**/*", "bindings/*.pyi", "configs/*.yaml", "evaluate/tasks/**/*"],
        "triton_kernels": ["VERSION"],
    },
    install_requires=Path("requirements.txt").read_text().split(),
    entry_points={"console_scripts": ["trtllm-bench=tensorrt_llm.commands.bench:main"]},
    options=options,
)
