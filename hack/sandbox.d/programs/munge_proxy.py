"""munge_proxy.py LISTEN MUNGED: passes the Slurm daemons' requests to the munged that sees them as root.

Slurm addresses each credential to the user that a daemon runs as. This munged sees root instead, and would let no
daemon read it. So a credential for one of those two users is made readable by all.
"""

import os
import socket
import socketserver
import struct
import sys

# Magic number, version, type, retry count and the length of the body.
HEADER = struct.Struct("!IBBBI")
ENCODE_REQUEST = 2
USER = struct.Struct("!I")
ANY_USER = 0xFFFFFFFF
DAEMON_USERS = (int("@ACCOUNT_ID@"), int("@SLURM_ID@"))


def read_message(connection):
    header = connection.recv(HEADER.size, socket.MSG_WAITALL)
    _, _, kind, _, length = HEADER.unpack(header)
    return kind, header, connection.recv(length, socket.MSG_WAITALL)


def readable_by_daemons(body):
    """The user follows the cipher, MAC and compression, the realm with its length, and the time to live."""
    start = 4 + body[3] + 4
    if USER.unpack_from(body, start)[0] not in DAEMON_USERS:
        return body
    return body[:start] + USER.pack(ANY_USER) + body[start + USER.size :]


class Exchange(socketserver.BaseRequestHandler):
    def handle(self):
        kind, header, body = read_message(self.request)
        with socket.socket(socket.AF_UNIX) as munged:
            munged.connect(sys.argv[2])
            munged.sendall(header + (readable_by_daemons(body) if kind == ENCODE_REQUEST else body))
            _, header, body = read_message(munged)
        self.request.sendall(header + body)


class Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = socket.SOMAXCONN


if os.path.exists(sys.argv[1]):
    os.unlink(sys.argv[1])
Server(sys.argv[1], Exchange).serve_forever()
