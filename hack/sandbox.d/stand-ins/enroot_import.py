"""A stand-in for `enroot import`. Like the real one it makes every request with curl, which here reaches only loopback."""

import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from http import HTTPStatus
from pathlib import Path

MKSQUASHFS = "@TOOLS@/bin/mksquashfs"
VERSION_4 = os.environ.get("SANDBOX_ENROOT_VERSION") == "4"
SCHEME = "https" if os.environ.get("ENROOT_ALLOW_HTTP", "no") in ("no", "n", "false") else "http"
CREDENTIALS = Path(os.environ["ENROOT_CONFIG_PATH"], ".credentials")
CACHE = Path(os.environ["ENROOT_CACHE_PATH"])
TOKEN = CACHE / f".tokens.{os.geteuid()}" / str(os.getpid())

ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "ppc64le": "ppc64le"}
USAGE = "Usage: enroot import [-a|--arch ARCH] [-o|--output FILE] docker://[USER@][REGISTRY#]IMAGE[:TAG]"
ACCEPT = "Accept: application/vnd.docker.distribution.manifest.v2+json"
# Version 3 takes a digest only as a tag, and would take "image@sha256:..." for "user@image:tag".
URI = re.compile(
    r"docker://(?:(?P<user>[^#\s]+)@)??(?:(?P<registry>[^#@]+)#)?(?P<image>[a-z0-9/._-]+)"
    + (r"(?:[:@](?P<tag>[\w.:-]+))?" if VERSION_4 else r"(?::(?P<tag>[\w.:-]+))?"),
    re.ASCII,
)


def log(level, message):
    print(f"[{level}] {message}", file=sys.stderr)


def fail(message):
    log("ERROR", message)
    sys.exit(1)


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


def credential_lines():
    return [line.split(None, 5) for line in CREDENTIALS.read_text().splitlines()] if CREDENTIALS.is_file() else []


def netrc():
    """A password that starts with $ goes through an unquoted echo in sh, and all of them through curl's parser."""
    text = b""
    for words in credential_lines():
        if len(words) == 6 and words[5].startswith("$"):
            text += f"{' '.join(words[:5])} ".encode()
            text += subprocess.run(["sh", "-c", f"echo {words[5]}"], capture_output=True).stdout
        else:
            text += f"{' '.join(words)}\n".encode()
    return text


def curl(url, *options, given=b"", tolerated=(), silent=False):
    """Returns the body and curl's standard error."""
    command = ["curl", "--proto", "=http,https" if SCHEME == "http" else "=https", "-SsL", "-w", "%{http_code}"]
    result = subprocess.run([*command, *options, "--", url], input=given, capture_output=True)
    status = int(result.stdout[-3:] or 0)
    if silent and (result.returncode or status >= 400):
        sys.exit(1)
    if result.returncode:
        sys.stderr.buffer.write(result.stderr)
        sys.exit(result.returncode)
    if status >= 400 and status not in tolerated:
        fail(f"URL {url} returned error code: {status} {HTTPStatus(status).phrase}")
    return result.stdout[:-3], result.stderr


def authenticate(user, host, url):
    """Returns curl's options for the requests that follow."""
    log("INFO", "Querying registry for permission grant")
    headers = curl(url, "-I", tolerated=[401])[0].decode()
    challenge = re.search(r"^www-authenticate: (\w+) (.*)", headers, re.IGNORECASE | re.MULTILINE)
    if not challenge:
        log("INFO", "Permission granted")
        return []
    parameters = dict(re.findall(r'(\w+)="([^"]*)"', challenge[2]))
    realm = parameters.pop("realm")
    options = ["-G", *(word for pair in parameters.items() for word in ("--data-urlencode", "=".join(pair)))]

    users = [words[3] for words in credential_lines() if len(words) > 3 and words[:3] == ["machine", host, "login"]]
    user = user or next(iter(users), None)
    log("INFO", f"Authenticating with user: {user or '<anonymous>'}")
    if user in users:
        # curl picks the line by the host that it asks, which for a token is the realm's.
        log("INFO", f"Using credentials from file: {CREDENTIALS}")
        options += ["--netrc-file", "/dev/stdin"]
    elif user:
        print(f"Enter host password for user '{user}':", file=sys.stderr)
        options += ["-u", f"{user}:"]

    if challenge[1] == "Bearer":
        token = json.loads(curl(realm, *options, given=netrc())[0])["token"]
    else:
        # The real one reads the token from curl's trace, and loses any error along with the rest of it.
        trace = curl(url, "-v", *options, given=netrc(), silent=True)[1]
        token = re.search(rb"Authorization: Basic (\S+)", trace)[1].decode()
    # For Basic, this is the password in base64. It outlives a killed import.
    TOKEN.parent.mkdir(mode=0o700, exist_ok=True)
    TOKEN.write_text(f'header "Authorization: {challenge[1]} {token}"')
    log("INFO", "Authentication succeeded")
    return ["-K", TOKEN]


def fetch_blob(url, digest, access):
    content = curl(url + digest, *access)[0]
    if digest != "sha256:" + hashlib.sha256(content).hexdigest():
        sys.exit(f"Checksum mismatch: {digest.removeprefix('sha256:')}")
    (CACHE / digest.removeprefix("sha256:")).write_bytes(content)
    return content


def download(user, registry, image, tag):
    """Returns the image's configuration, then its layers. The name docker.io is not translated."""
    registry = registry or "registry-1.docker.io"
    if "/" not in image and registry.endswith("docker.io"):
        image = f"library/{image}"
    base = f"{SCHEME}://{registry}/v2/{image}"
    access = authenticate(user, registry.rsplit(":", 1)[0], f"{base}/manifests/{tag}")
    log("INFO", "Fetching image manifest list")
    log("INFO", "Fetching image manifest")
    manifest = json.loads(curl(f"{base}/manifests/{tag}", "-H", ACCEPT, *access)[0])
    blobs = [manifest["config"], *manifest["layers"]]
    log("INFO", f"Downloading {len(blobs)} missing layers...")
    return [fetch_blob(f"{base}/blobs/", blob["digest"], access) for blob in blobs]


def run(command, **options):
    if subprocess.run(command, stdout=sys.stderr, **options).returncode:
        sys.exit(1)


def write_image(config, layers, architecture, output):
    parent = os.environ["ENROOT_TEMP_PATH"]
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
        options = ["-processors", os.environ["ENROOT_MAX_PROCESSORS"], *os.environ["ENROOT_SQUASH_OPTIONS"].split()]
        print("stand-in: mksquashfs", *options, file=sys.stderr)
        run([MKSQUASHFS, root, output, "-all-root", "-no-progress", "-quiet", *options])
        apply_test_hooks(output)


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

    try:
        config, *layers = download(user, registry, image, tag or "latest")
        write_image(json.loads(config), layers, ARCHITECTURES[architecture], output)
    finally:
        TOKEN.unlink(missing_ok=True)


main()
