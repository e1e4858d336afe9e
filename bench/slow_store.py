"""MinIO on loopback, and a relay before it that holds back each request."""

import contextlib
import socket
import socketserver
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from engines import HERE

PIECE_BYTES = 1 << 20


@dataclass(frozen=True)
class SlowStore:
    root: str
    # The variables that lead to it.
    direct: dict[str, str]
    delayed: dict[str, str]
    duckdb_secret: str


class Relay(socketserver.ThreadingTCPServer):
    """A request for reading is small enough to arrive in one piece, so each piece from a client waits."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, port: int, delay_s: float) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port, self.delay_s = port, delay_s

    def finish_request(self, request: object, _client_address: object) -> None:
        assert isinstance(request, socket.socket)
        with socket.create_connection(("127.0.0.1", self.port)) as store:
            threading.Thread(target=self.forward, args=(store, request, 0), daemon=True).start()
            self.forward(request, store, self.delay_s)

    @staticmethod
    def forward(source: socket.socket, target: socket.socket, delay_s: float) -> None:
        buffer = memoryview(bytearray(PIECE_BYTES))
        with contextlib.suppress(OSError):  # Either side may hang up.
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while size := source.recv_into(buffer):
                if delay_s:
                    time.sleep(delay_s)
                target.sendall(buffer[:size])
            target.shutdown(socket.SHUT_RDWR)


@contextlib.contextmanager
def slow_store(folder: Path, delay_s: float) -> Iterator[SlowStore]:
    sys.path.append(str(HERE.parent / "tests"))
    servers = import_module("stores.servers")
    with servers.s3(folder) as store, Relay(int(store.endpoint.rpartition(":")[2]), delay_s) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{relay.server_address[1]}"
        direct = servers.OFFLINE | store.env
        secret = f"""CREATE SECRET (TYPE s3, KEY_ID '{servers.KEY_ID}', SECRET '{servers.SECRET}', REGION 'us-east-1',
                     ENDPOINT '{address}', USE_SSL false, URL_STYLE 'path')"""
        yield SlowStore(store.root, direct, direct | {"AWS_ENDPOINT_URL": f"http://{address}"}, secret)
        relay.shutdown()
