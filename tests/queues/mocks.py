"""A schema registry, and what stands in for a broker or before one."""

import base64
import contextlib
import json
import select
import socket
import socketserver
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextlib.contextmanager
def serving(server):
    server.daemon_threads = True
    server.address = f"127.0.0.1:{server.server_address[1]}"
    with server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.shutdown()


class RegistryHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        registry = self.server
        registry.asked.append(self.path)
        folder, _, number = self.path.rpartition("/")
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        if registry.is_down:
            status, body = 503, {"message": "down"}
        elif login != registry.login:
            status, body = 401, {"error_code": 401, "message": "Unauthorized"}
        elif folder != "/schemas/ids":
            status, body = 404, {"error_code": 404, "message": "HTTP 404 Not Found"}
        elif int(number) not in registry.schemas:
            status, body = 404, {"error_code": 40403, "message": "Schema not found"}
        else:
            status, body = 200, registry.schemas[int(number)]
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


def schema_registry():
    registry = ThreadingHTTPServer(("127.0.0.1", 0), RegistryHandler)
    registry.schemas, registry.asked, registry.login, registry.is_down = {}, [], "", False
    return serving(registry)


def talking(talk):
    """A server that calls `talk` with each connection."""

    def handle(connection, *_):
        with contextlib.suppress(OSError):
            talk(connection)

    return serving(socketserver.ThreadingTCPServer(("127.0.0.1", 0), handle))


def saying(answer):
    """A server that sends these bytes, and then only listens."""

    def talk(connection):
        connection.sendall(answer)
        while connection.recv(4096):
            pass

    return talking(talk)


def relay(address, passes):
    """Stands before a broker. It drops the connection when `passes` refuses what the client sends."""
    host, port = address.split(":")

    def talk(client):
        with socket.create_connection((host, int(port))) as broker:
            while True:
                for sender in select.select([client, broker], [], [])[0]:
                    data = sender.recv(1 << 16)
                    if not data or (sender is client and not passes(data)):
                        return
                    (broker if sender is client else client).sendall(data)

    return talking(talk)
