"""push_image.py PORT LAYER.tar NAME:TAG...: uploads a one-layer image to the sandbox's registry."""

import base64
import gzip
import hashlib
import http.client
import json
import os
import sys
import tarfile
from pathlib import Path
from urllib.parse import urlsplit

# Docker's format rather than OCI's, which enroot 3 cannot read.
MEDIA = "application/vnd.docker."
MANIFEST = MEDIA + "distribution.manifest.v2+json"


def digest(content):
    return "sha256:" + hashlib.sha256(content).hexdigest()


def send(method, path, body=b"", media="application/octet-stream"):
    login = f"{os.environ['SANDBOX_REGISTRY_USER']}:{os.environ['SANDBOX_REGISTRY_PASSWORD']}"
    headers = {"Authorization": "Basic " + base64.b64encode(login.encode()).decode(), "Content-Type": media}
    connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
    connection.request(method, path, body, headers)
    response = connection.getresponse()
    if response.status >= 300:
        sys.exit(f"{method} {path}: {response.status} {response.read().decode()}")
    return response


def upload(name, media, content):
    place = urlsplit(send("POST", f"/v2/{name}/blobs/uploads/").headers["Location"])
    send("PUT", f"{place.path}?{place.query}&digest={digest(content)}", content)
    return {"mediaType": MEDIA + media, "size": len(content), "digest": digest(content)}


def main():
    layer = Path(sys.argv[2]).read_bytes()
    with tarfile.open(sys.argv[2]) as archive:
        variables = archive.extractfile("./etc/environment").read().decode().splitlines()
    config = {
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[os.uname().machine],
        "os": "linux",
        "created": "2026-01-01T00:00:00Z",
        "config": {"Env": variables, "Cmd": ["bash"]},
        "rootfs": {"type": "layers", "diff_ids": [digest(layer)]},
        "history": [{"created_by": "hack/sandbox"}],
    }
    for reference in sys.argv[3:]:
        name, tag = reference.split(":")
        manifest = {
            "schemaVersion": 2,
            "mediaType": MANIFEST,
            "config": upload(name, "container.image.v1+json", json.dumps(config).encode()),
            "layers": [upload(name, "image.rootfs.diff.tar.gzip", gzip.compress(layer, mtime=0))],
        }
        send("PUT", f"/v2/{name}/manifests/{tag}", json.dumps(manifest).encode(), MANIFEST)


main()
