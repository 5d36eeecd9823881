"""slurm_relay.py inside|outside: carries Slurm's connections, and no others, between node5's network and the machine's.

One half runs on each side. It listens on the ports of the other side's daemons, and the halves meet at Unix sockets.
srun listens on ports of its own choice, and always calls a daemon before it is called back. So each connection starts
with the ports of the sruns on the caller's side, and the other half opens those before it passes anything on.
"""

import asyncio
import contextlib
import fcntl
import json
import os
import socket
import struct
import sys
from pathlib import Path

SRUN = Path("@SLURM@/usr/bin/srun").resolve()
SOCKET = "@SANDBOX_DIR@/run/relay-{}.sock"
DAEMON_PORTS = {
    "inside": "@NODE5_PORT@",
    "outside": "@SLURMCTLD_PORT@ @SLURMDBD_PORT@ @NODE1_PORT@ @NODE2_PORT@ @NODE3_PORT@ @NODE4_PORT@",
}
HERE = sys.argv[1]
THERE = "outside" if HERE == "inside" else "inside"
SIOCSIFFLAGS, SIOCSIFADDR, IFF_UP = 0x8914, 0x8916, 1

srun_listeners = {}
# The event loop holds its tasks only weakly.
connections = set()


def configure_network():
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        # With 127.0.0.1 alone, getaddrinfo finds no IPv4 address for any name.
        second = struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, socket.inet_aton("127.0.0.2"))
        fcntl.ioctl(control, SIOCSIFADDR, second)
    # Above the machine's range, so that the sruns of the two sides never choose the same port.
    Path("/proc/sys/net/ipv4/ip_local_port_range").write_text("61000 65535")


def srun_ports():
    sockets = set()
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "exe").readlink() == SRUN:
                for descriptor in (process / "fd").iterdir():
                    with contextlib.suppress(OSError):
                        sockets.add(os.readlink(descriptor))
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    return [int(row[1][-4:], 16) for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]


async def copy(reader, writer):
    with contextlib.suppress(OSError):
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
    with contextlib.suppress(OSError):
        writer.write_eof()


def handler(connect):
    """Joins each client to the connection that `connect` makes for it. If there is none, the client is cut off."""

    async def join(reader, writer):
        connections.add(asyncio.current_task())
        with contextlib.closing(writer), contextlib.suppress(OSError):
            far_reader, far_writer = await connect(reader)
            with contextlib.closing(far_writer):
                await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))
        connections.discard(asyncio.current_task())

    return join


async def listen_for_other_side(port):
    async def connect(_):
        reader, writer = await asyncio.open_unix_connection(SOCKET.format(THERE))
        writer.write(json.dumps([port, srun_ports()]).encode() + b"\n")
        return reader, writer

    return await asyncio.start_server(handler(connect), sock=socket.create_server(("127.0.0.1", port)))


async def connect_on_this_side(reader):
    port, sruns = json.loads(await reader.readline())
    for ended in srun_listeners.keys() - sruns:
        srun_listeners.pop(ended).close()
    for started in sruns - srun_listeners.keys():
        with contextlib.suppress(OSError):
            srun_listeners[started] = await listen_for_other_side(started)
    return await asyncio.open_connection("127.0.0.1", port)


async def serve():
    server = await asyncio.start_unix_server(handler(connect_on_this_side), SOCKET.format(HERE))
    for port in DAEMON_PORTS[THERE].split():
        await listen_for_other_side(int(port))
    await server.serve_forever()


if HERE == "inside":
    configure_network()
    if os.fork():
        sys.exit()
asyncio.run(serve())
