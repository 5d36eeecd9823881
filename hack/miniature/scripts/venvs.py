"""Virtual environments whose pip knows the sandbox's index and no other host."""

import json
import os
import sys
import sysconfig
import venv
from pathlib import Path

SETTINGS = Path(__file__).with_name("sandbox.json")


def sandbox(name):
    """Returns "server", the URL of the git server, or "python", the directory of pip and setuptools."""
    if not SETTINGS.exists():
        sys.exit(f"There is no {SETTINGS}. Run hack/sandbox up, and build the copy in $SANDBOX_SOURCE.")
    return json.loads(SETTINGS.read_text())[name]


def forget_other_indexes():
    for name in ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_CONFIG_FILE", "PIP_PROXY"):
        os.environ.pop(name, None)
    links = [link for link in os.environ.pop("PIP_FIND_LINKS", "").split() if "://" not in link]
    if links:
        os.environ["PIP_FIND_LINKS"] = " ".join(links)
    os.environ["no_proxy"] = "*"


def create(directory):
    """As upstream, takes any directory that exists for a finished environment."""
    if directory.exists():
        print("-- Virtual environment already exists.")
    else:
        print(f"-- Creating virtual environment in {directory}...")
        venv.create(directory, symlinks=True)
        packages = sysconfig.get_path("purelib", "posix_prefix", {"base": directory})
        # In place of the pip and setuptools that the real image has.
        Path(packages, "image.pth").write_text(sandbox("python") + "\n")
        # It overrides the machine's own settings. Over HTTP, pip caches only what comes from a trusted host.
        (directory / "pip.conf").write_text(
            f"[global]\nindex-url = {sandbox('server')}/simple\nextra-index-url =\nfind-links =\nconstraint =\nproxy =\n"
            "trusted-host = 127.0.0.1\nretries = 1\ndisable-pip-version-check = true\nroot-user-action = ignore\n"
        )
    return directory / "bin" / "python3"
