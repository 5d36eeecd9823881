"""An installation's sitecustomize. Python reads no .pth files on PYTHONPATH, and some packages need theirs."""

import importlib.machinery
import importlib.util
import os
import site
import sys

_packages = os.path.dirname(os.path.abspath(__file__))
for _directory in (_packages, os.path.join(os.path.dirname(_packages), "requirements", "site-packages")):
    _before = list(sys.path)
    site.addsitedir(_directory)
    # What a .pth file adds must come before the image's packages too.
    _after = _before.index(_directory) + 1 if _directory in _before else 0
    sys.path[:] = _before[:_after] + [_entry for _entry in sys.path if _entry not in _before] + _before[_after:]

# This file hides the image's own.
_spec = importlib.machinery.PathFinder.find_spec("sitecustomize", sys.path[sys.path.index(_packages) + 1 :])
if _spec and _spec.loader:
    _spec.loader.exec_module(importlib.util.module_from_spec(_spec))
