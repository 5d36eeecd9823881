"""A stand-in for TensorRT-LLM that can only say how it was built."""

import ctypes
from pathlib import Path

from .version import __version__

__all__ = ["__version__", "cuda_architectures"]


def cuda_architectures():
    """Returns what the library was really compiled for, such as ["90a", "100f"]."""
    library = ctypes.CDLL(str(Path(__file__).parent / "libs" / "libtensorrt_llm.so"))
    library.cudaArchitectures.restype = ctypes.c_char_p
    return library.cudaArchitectures().decode().split(",")
