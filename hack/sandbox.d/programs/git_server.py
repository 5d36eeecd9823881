"""Serves the sandbox's repositories, read-only, through git's own http-backend and a stand-in for an LFS server.

It is the miniature's package index too. That, and the repositories under /public, need no password.
"""

import base64
import json
import os
import re
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = int("@GIT_PORT@")
TOKEN = b"@SANDBOX_GIT_TOKEN@"
ROOT = Path("@SANDBOX_GIT_DIR@").parent


def lfs_file(repository, oid):
    file = ROOT / repository / "lfs/objects" / oid[:2] / oid[2:4] / oid
    return file if re.fullmatch("[0-9a-f]{64}", oid) and file.is_file() else None


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        body = self.read_body()
        path, _, query = self.path.partition("?")
        lfs = re.fullmatch(r"/(\w[\w.-]*)/info/lfs/objects/(\w+)", path)
        if index := re.fullmatch(r"/(simple|packages)/(\w[\w.-]*)/?", path):
            self.serve_index(index[1], index[2])
        elif re.fullmatch(r"/public(/\w[\w.-]*)+", path):
            self.run_backend(path, query, body)
        elif not self.is_authorized():
            self.reply(401, {"WWW-Authenticate": 'Basic realm="sandbox"'})
        elif not lfs:
            self.run_backend(path, query, body)
        elif lfs[2] == "batch" and self.command == "POST":
            objects = [self.describe(lfs[1], wanted) for wanted in json.loads(body)["objects"]]
            self.reply(200, {"Content-Type": "application/vnd.git-lfs+json"}, json.dumps({"objects": objects}).encode())
        elif file := lfs_file(lfs[1], lfs[2]):
            self.reply(200, {"Content-Type": "application/octet-stream"}, file.read_bytes())
        else:
            self.reply(404, {})

    do_GET = do_POST = serve

    def serve_index(self, kind, name):
        packages = ROOT / "packages"
        if kind == "simple" and (wheels := sorted(packages.glob(name.replace("-", "_") + "-*.whl"))):
            links = "".join(f'<a href="/packages/{wheel.name}">{wheel.name}</a>' for wheel in wheels)
            self.reply(200, {"Content-Type": "text/html"}, f"<!DOCTYPE html>{links}".encode())
        elif kind == "packages" and (packages / name).is_file():
            # As PyPI's files. pip caches nothing without a date.
            headers = {"Cache-Control": "max-age=365000000, immutable, public", "Date": self.date_time_string()}
            self.reply(200, headers, (packages / name).read_bytes())
        else:
            self.reply(404, {})

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return body

    def is_authorized(self):
        scheme, _, login = self.headers.get("Authorization", "").partition(" ")
        try:
            return scheme.lower() == "basic" and base64.b64decode(login).partition(b":")[2] == TOKEN
        except ValueError:
            return False

    def describe(self, repository, wanted):
        if not lfs_file(repository, wanted["oid"]):
            return {**wanted, "error": {"code": 404, "message": "Object does not exist on the server"}}
        download = {
            "href": f"http://127.0.0.1:{PORT}/{repository}/info/lfs/objects/{wanted['oid']}",
            "header": {"Authorization": self.headers["Authorization"]},
        }
        return {**wanted, "authenticated": True, "actions": {"download": download}}

    def run_backend(self, path, query, body):
        # Without REMOTE_USER the backend refuses pushes.
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(ROOT),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        output = subprocess.run(["git", "http-backend"], env=variables, input=body, capture_output=True).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.reply(int(headers.pop("Status", "200" if head else "500")[:3]), headers, content)

    def reply(self, status, headers, content=b""):
        # Logged first, so that the line is there by the time the client is done.
        os.write(1, f"{self.command} {self.path} {status} {len(content)}\n".encode())
        self.send_response_only(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)


class Server(ThreadingHTTPServer):
    # Many builds fetch at once.
    request_queue_size = 128


Server(("127.0.0.1", PORT), Handler).serve_forever()
