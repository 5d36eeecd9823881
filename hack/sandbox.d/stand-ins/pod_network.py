"""pod_network.py SOCKET: stands in for the network between the API server and pods.

The API server refuses to proxy to a loopback address, but will go through a CONNECT proxy, as it does with Konnectivity.
This one takes every pod's address for 127.0.0.1, so nothing leaves the machine.
"""

import contextlib
import os
import socket
import socketserver
import sys
import threading


def relay(source, target):
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 18):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


class Tunnel(socketserver.StreamRequestHandler):
    def handle(self):
        port = int(self.rfile.readline().split()[1].rpartition(b":")[2])
        while self.rfile.readline().strip():
            pass
        try:
            pod = socket.create_connection(("127.0.0.1", port))
        except OSError:
            self.wfile.write(b"HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\n\r\n")
            return
        with pod:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            threading.Thread(target=relay, args=(self.request, pod), daemon=True).start()
            relay(pod, self.request)


class Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = socket.SOMAXCONN


with contextlib.suppress(FileNotFoundError):
    os.unlink(sys.argv[1])
Server(sys.argv[1], Tunnel).serve_forever()
