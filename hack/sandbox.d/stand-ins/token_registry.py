"""A stand-in for a registry that takes tokens, as NGC and Docker Hub do. It shows the real registry's images.

It listens on 127.0.0.2, and its token realm on another host, 127.0.0.3.
"""

import base64
import http.client
import json
import re
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

PORT = int("@REGISTRY_PORT@")
OWN_LOGIN = {"@SANDBOX_REGISTRY_USER@": "@SANDBOX_REGISTRY_PASSWORD@"}
LOGINS = {**OWN_LOGIN, **json.loads(Path("@SANDBOX_DIR@/etc/registry-logins.json").read_bytes())}
PUBLIC = ("library/", "nvidia/")
# These need not even a token, but a password in its place is refused.
OPEN = "open/"
TAGS_PER_PAGE = 3

grants = {}


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


class Handler(BaseHTTPRequestHandler):
    def answer(self, status, body, headers=()):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in [*headers, ("Content-Length", len(content))]:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def do_HEAD(self):
        self.do_GET()

    def log_request(self, code="-", size="-"):
        print(f"token registry: {self.command} {self.path} {code}", flush=True)


class Realm(Handler):
    def do_GET(self):
        login, query = self.headers["Authorization"], parse_qs(urlsplit(self.path).query)
        if login and login not in (basic(*pair) for pair in LOGINS.items()):
            return self.answer(401, {"details": "incorrect username or password"})
        scope = re.fullmatch(r"repository:(.+):pull", query.get("scope", [""])[0])
        if not scope or query.get("service") != ["sandbox"]:
            return self.answer(400, {"details": "bad scope or service"})
        # Whoever may not pull still gets a token, which opens nothing.
        token = secrets.token_urlsafe()
        grants[token] = scope[1] if login or scope[1].startswith(PUBLIC) else None
        self.answer(200, {"token": token, "expires_in": 300})


class Registry(Handler):
    def do_GET(self):
        url = urlsplit(self.path)
        parts = re.fullmatch(r"/v2/(.+)/(manifests|blobs|tags)/[^/]+", url.path)
        given = self.headers.get_all("Authorization", [])
        if len(given) > 1:
            return self.answer(400, {"errors": [{"code": "UNSUPPORTED"}]})
        is_open = parts and parts[1].startswith(OPEN) and not given
        if not is_open and (not parts or not given or grants.get(given[0].removeprefix("Bearer ")) != parts[1]):
            scope = f',scope="repository:{parts[1]}:pull"' if parts else ""
            challenge = f'Bearer realm="http://127.0.0.3:{PORT}/token",service="sandbox"{scope}'
            return self.answer(401, {"errors": [{"code": "UNAUTHORIZED"}]}, [("www-authenticate", challenge)])

        connection = http.client.HTTPConnection("127.0.0.1", PORT)
        headers = {"Authorization": basic(*next(iter(OWN_LOGIN.items()))), "Accept": self.headers.get("Accept", "")}
        connection.request("GET", url.path, headers=headers)
        response = connection.getresponse()
        if parts[2] == "tags" and response.status == 200:
            return self.list_tags(parts[1], json.load(response)["tags"], parse_qs(url.query).get("last", [""])[0])
        kept = [pair for pair in response.getheaders() if pair[0] in ("Content-Type", "Docker-Content-Digest")]
        self.answer(response.status, response.read(), kept)

    def list_tags(self, name, tags, last):
        rest = sorted(tag for tag in tags if tag > last)
        page = rest[:TAGS_PER_PAGE]
        more = [("Link", f'</v2/{name}/tags/list?last={page[-1]}&n={TAGS_PER_PAGE}>; rel="next"')] if rest != page else []
        self.answer(200, {"name": name, "tags": page}, more)


threading.Thread(target=ThreadingHTTPServer(("127.0.0.2", PORT), Registry).serve_forever).start()
ThreadingHTTPServer(("127.0.0.3", PORT), Realm).serve_forever()
