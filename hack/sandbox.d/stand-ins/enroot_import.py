"""A stand-in for `enroot import` of version 3, which reaches the sandbox's registry and no other."""

import base64
import hashlib
import http.client
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

REGISTRY = "@SANDBOX_REGISTRY@"
MKSQUASHFS = "@TOOLS@/bin/mksquashfs"
TEMPORARY = "@SANDBOX_DIR@/var/containers"

ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "ppc64le": "ppc64le"}
USAGE = "Usage: enroot import [-a|--arch ARCH] [-o|--output FILE] docker://[USER@][REGISTRY#]IMAGE[:TAG]"
URI = re.compile(
    r"docker://(?:(?P<user>[^#\s]+)@)?(?:(?P<registry>[^#]+)#)?(?P<image>[a-z0-9/._-]+)(?::(?P<tag>[\w.:-]+))?",
    re.ASCII,
)


def log(level, message):
    print(f"[{level}] {message}", file=sys.stderr)


def fail(message):
    log("ERROR", message)
    sys.exit(1)


def fail_as_curl(status, message):
    print(f"curl: ({status}) {message}", file=sys.stderr)
    sys.exit(status)


def parse_arguments(words):
    if words[:1] != ["import"]:
        fail("The stand-in implements only: enroot import")
    words, options = words[1:], {"--arch": os.uname().machine, "--output": None}
    while words and words[0].startswith("-"):
        name, equals, value = words.pop(0).partition("=")
        if name == "--":
            break
        if not equals:
            name = {"-a": "--arch", "-o": "--output"}.get(name, name)
            value = words.pop(0) if words else ""
        if name not in options or not value:
            sys.exit(USAGE)
        options[name] = value
    if len(words) != 1:
        sys.exit(USAGE)
    return options["--arch"], options["--output"], words[0]


def credentials_file():
    configuration = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(os.environ.get("ENROOT_CONFIG_PATH") or Path(configuration, "enroot"), ".credentials")


def read_password(text):
    if text.startswith("$"):
        # The real one has a shell evaluate the text, so a literal password that starts with $ is lost.
        text = re.sub(r"\$\{(\w+)\}|\$(\w+)", lambda name: os.environ.get(name[1] or name[2], ""), text)
    elif not text.startswith('"'):
        return text.split()[0]
    quoted = re.match(r'"((?:\\.|[^"\\])*)"', text)
    return re.sub(r"\\(.)", r"\1", quoted[1]) if quoted else text


def find_login(host, user):
    """Returns the first matching user and password of the credentials file, or None."""
    file = credentials_file()
    for line in file.read_text().splitlines() if file.is_file() else []:
        entry = re.fullmatch(r"\s*machine\s+(\S+)\s+login\s+(\S+)\s+password\s+(\S.*?)\s*", line)
        if entry and entry[1] == host and user in (None, entry[2]):
            return entry[2], read_password(entry[3])
    return None


def request(path, login):
    headers = {"Accept": "application/vnd.docker.distribution.manifest.v2+json", "User-Agent": "enroot-stand-in"}
    if login:
        headers["Authorization"] = "Basic " + base64.b64encode(":".join(login).encode()).decode()
    connection = http.client.HTTPConnection(REGISTRY)
    try:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
    except OSError:
        fail_as_curl(7, f"Failed to connect to {connection.host} port {connection.port}: Connection refused")
    if response.status != 200:
        fail(f"URL http://{REGISTRY}{path} returned error code: {response.status} {response.reason}")
    return response.read()


def fetch_manifest(user, registry, image, tag):
    """Returns the manifest and the login that gave access to it."""
    log("INFO", "Querying registry for permission grant")
    if not registry:
        log("INFO", f"Authenticating with user: {user or '<anonymous>'}")
        log("INFO", "Authentication succeeded")
        log("INFO", "Fetching image manifest list")
        log("INFO", "Fetching image manifest")
        name = image if "/" in image else f"library/{image}"
        fail(f"URL https://registry-1.docker.io/v2/{name}/manifests/{tag} returned error code: 401 Unauthorized")
    host = registry.rsplit(":", 1)[0]
    if registry != REGISTRY:
        fail_as_curl(6, f"Could not resolve host: {host}")

    login = find_login(host, user)
    log("INFO", f"Authenticating with user: {login[0] if login else user or '<anonymous>'}")
    if login:
        log("INFO", f"Using credentials from file: {credentials_file()}")
    elif user:
        print(f"Enter host password for user '{user}':", file=sys.stderr)
        login = user, ""
    manifest = json.loads(request(f"/v2/{image}/manifests/{tag}", login))
    for step in ("Authentication succeeded", "Fetching image manifest list", "Fetching image manifest"):
        log("INFO", step)
    return manifest, login


def fetch_blob(image, digest, login):
    content = request(f"/v2/{image}/blobs/{digest}", login)
    if digest != "sha256:" + hashlib.sha256(content).hexdigest():
        sys.exit(f"Checksum mismatch: {digest.removeprefix('sha256:')}")
    return content


def run(command, **options):
    if subprocess.run(command, stdout=sys.stderr, **options).returncode:
        sys.exit(1)


def write_image(config, layers, architecture, output):
    parent = os.environ.get("ENROOT_TEMP_PATH") or os.environ.get("TMPDIR") or TEMPORARY
    if not os.path.isdir(parent):
        fail(f"No such file or directory: {parent}")
    with tempfile.TemporaryDirectory(prefix="enroot.", dir=parent) as directory:
        root = Path(directory, "rootfs")
        (root / "etc").mkdir(parents=True)
        log("INFO", "Extracting image layers...")
        for layer in layers:
            run(["tar", "-xzpf", "-", "--no-same-owner", "-C", root], input=layer)
        log("INFO", "Converting whiteouts...")
        if config["architecture"] != architecture:
            log("WARN", f"Image architecture doesn't match the requested one: {config['architecture']} != {architecture}")
        (root / "etc/environment").write_text("".join(f"{line}\n" for line in config["config"].get("Env", [])))
        log("INFO", "Creating squashfs filesystem...")
        run([MKSQUASHFS, root, output, "-all-root", "-no-xattrs", "-no-progress", "-quiet"])


def apply_test_hooks(output):
    """Leaves half a file under the final name, as a real import does while it runs or after it is killed."""
    gate, truncate = os.environ.get("SANDBOX_ENROOT_GATE"), os.environ.get("SANDBOX_ENROOT_TRUNCATE") == "1"
    whole = output.read_bytes()
    # Measured by the header's bytes_used, because the padding after that can be most of a small image.
    os.truncate(output, int.from_bytes(whole[40:48], "little") // 2)
    if gate and not os.path.exists(gate):
        print(f"Waiting for {gate}", file=sys.stderr)
        while not os.path.exists(gate):
            time.sleep(0.1)
    if not truncate:
        output.write_bytes(whole)


def main():
    architecture, output, uri = parse_arguments(sys.argv[1:])
    if not uri.startswith("docker://"):
        fail(f"Invalid argument: {uri}")
    reference = URI.fullmatch(uri) or fail(f"Invalid image reference: {uri}")
    user, registry, image, tag = reference.groups()
    if architecture not in ARCHITECTURES:
        fail(f"Unsupported architecture: {architecture}")
    output = Path(output or image.replace("/", "+") + (f"+{tag}" if tag else "") + ".sqsh").resolve()
    if not output.parent.is_dir():
        fail(f"No such file or directory: {output}")
    if output.exists():
        fail(f"File already exists: {output}")

    manifest, login = fetch_manifest(user, registry, image, tag or "latest")
    blobs = [manifest["config"], *manifest["layers"]]
    log("INFO", f"Downloading {len(blobs)} missing layers...")
    config, *layers = (fetch_blob(image, blob["digest"], login) for blob in blobs)
    write_image(json.loads(config), layers, ARCHITECTURES[architecture], output)
    apply_test_hooks(output)


main()
