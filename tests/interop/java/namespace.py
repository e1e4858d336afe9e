"""Keeps a server that listens on every address in a network namespace that has nothing but loopback.

`python namespace.py SOCKET PORT COMMAND...` is the half that runs inside. The halves meet at that Unix socket.
"""

import contextlib
import fcntl
import socket
import socketserver
import struct
import subprocess
import sys
import tempfile
import threading

SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def pour(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


@contextlib.contextmanager
def relay(server_class, address, family, target):
    """Passes each connection at `address` on to `target`. Gives the address that it took."""

    def handle(near, *_):
        with socket.socket(family) as far:
            far.connect(target)
            threading.Thread(target=pour, args=(near, far), daemon=True).start()
            pour(far, near)

    with server_class(address, handle) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_address
        finally:
            server.shutdown()


@contextlib.contextmanager
def enclosed(command, port):
    """Gives `command` as it runs in such a namespace, and the port of 127.0.0.1 here that leads to `port` there."""
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short, and pytest's are not.
        path = f"{folder}/socket"
        with relay(socketserver.ThreadingTCPServer, ("127.0.0.1", 0), socket.AF_UNIX, path) as (_, near_port):
            yield (
                ["unshare", "--map-root-user", "--net", sys.executable, __file__, path, str(port), *command],
                near_port,
            )


def main(path, port, *command):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this namespace has more than loopback"
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    with relay(socketserver.ThreadingUnixStreamServer, path, socket.AF_INET, ("127.0.0.1", int(port))):
        return subprocess.run(command, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
