"""An HTTP server on loopback that stands before a store, to watch its requests and spoil some."""

import contextlib
import http.client
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

HOP_HEADERS = {"connection", "content-length", "transfer-encoding", "date", "server"}


@dataclass
class Answer:
    status: int
    body: bytes = b""
    headers: tuple = ()
    is_cut: bool = False  # Half of the body is sent.


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes
    target: str

    @property
    def kind(self):
        return "LIST" if "list-type=" in self.path else "DELETE" if self.path.endswith("?delete") else self.method

    def forward(self):
        with contextlib.closing(http.client.HTTPConnection(self.target)) as store:
            store.request(self.method, self.path, self.body, self.headers)
            response = store.getresponse()
            return Answer(response.status, response.read(), tuple(response.getheaders()))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_request(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Request(
            self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, body, self.server.target
        )
        self.server.requests.append(request)
        answer = self.server.rule(request)
        if answer is None or answer.is_cut:
            self.close_connection = True
        if answer is None:
            return
        self.send_response_only(answer.status)
        lengths = [value for name, value in answer.headers if name.lower() == "content-length"]
        self.send_header("Content-Length", lengths[0] if self.command == "HEAD" and lengths else len(answer.body))
        for name, value in answer.headers:
            if name.lower() not in HOP_HEADERS:
                self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(answer.body[: len(answer.body) // 2] if answer.is_cut else answer.body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = handle_request  # noqa: N815


class Proxy(ThreadingHTTPServer):
    """`rule` takes a Request, and gives an Answer, or None to hang up."""

    request_queue_size = 128

    def __init__(self, endpoint):
        super().__init__(("127.0.0.1", 0), Handler)
        self.target, self.requests, self.rule = urlsplit(endpoint).netloc, [], Request.forward
        self.endpoint = f"http://127.0.0.1:{self.server_port}{urlsplit(endpoint).path}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)

    def spoil(self, is_wanted, fault, times=1):
        """Hands the first few requests that are wanted to `fault`. Gives the list of those that were."""
        struck = []

        def rule(request):
            if len(struck) >= times or not is_wanted(request):
                return request.forward()
            struck.append(request)
            return fault(request)

        self.rule = rule
        return struck

    def seen_during(self, action):
        self.requests.clear()
        action()
        return list(self.requests)
