"""How many loads and commits a second `lochan serve` answers, and whether a kill loses any commit.

Each connection has a table of its own, with one snapshot at the start. A commit adds a snapshot to it, as an engine's
does once it has written its files. The clients share the machine with the server.
"""

import argparse
import asyncio
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from engines import LOCHAN, lochan


class Server:
    def __init__(self, lake: Path, token: str = "") -> None:
        command = [str(LOCHAN), "--lake", str(lake), "serve", "--listen", "127.0.0.1:0"]
        with (lake / "log").open("a") as log:
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
        assert self.process.stdout
        self.token = token or self.process.stdout.readline().split()[-1]
        self.port = int(self.process.stdout.readline().split(":")[-1].split("/")[0])


class Client:
    """One connection, which works on one table. Python's own HTTP clients are slower than the server."""

    def __init__(self, number: int) -> None:
        self.path = f"/iceberg/v1/namespaces/default/tables/t{number}"
        self.head: dict[str, Any] = {}  # The last snapshot that the server has acknowledged.

    async def connect(self, server: Server) -> None:
        self.token = server.token
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", server.port)

    async def ask(self, method: str, body: bytes = b"") -> bytes:
        start = f"{method} {self.path} HTTP/1.1\r\nHost: lake\r\nAuthorization: Bearer {self.token}\r\n"
        self.writer.write(
            f"{start}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
        )
        headers = await self.reader.readuntil(b"\r\n\r\n")
        answer = await self.reader.readexactly(int(headers.split(b"Content-Length: ")[1].split()[0]))
        if not headers.startswith(b"HTTP/1.1 200"):
            sys.exit(answer.decode())
        return answer

    async def load(self) -> None:
        await self.ask("GET")

    async def snapshots(self) -> list[dict[str, Any]]:
        return list(json.loads(await self.ask("GET"))["metadata"]["snapshots"])

    async def commit(self) -> None:
        parent = self.head["snapshot-id"]
        snapshot = self.head | {
            "snapshot-id": parent - 1,
            "parent-snapshot-id": parent,
            "sequence-number": self.head["sequence-number"] + 1,
            "timestamp-ms": time.time_ns() // 1_000_000,
        }
        requirement = {"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": parent}
        move = {"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": parent - 1}
        updates = [{"action": "add-snapshot", "snapshot": snapshot}, move]
        await self.ask("POST", json.dumps({"requirements": [requirement], "updates": updates}).encode())
        self.head = snapshot


async def rate(clients: list[Client], work: Callable[[Client], Awaitable[None]], seconds: float) -> str:
    start, waits = time.perf_counter(), []

    async def repeat(client: Client) -> None:
        while (asked := time.perf_counter()) < start + seconds:
            await work(client)
            waits.append(time.perf_counter() - asked)

    await asyncio.gather(*map(repeat, clients))
    slow_ms = sorted(waits)[len(waits) * 99 // 100] * 1e3
    return f"{len(waits) / (time.perf_counter() - start):.0f} a second, 99% within {slow_ms:.0f} ms"


async def measure(lake: Path, connections: int, seconds: float) -> None:
    server, clients = Server(lake), [Client(number) for number in range(connections)]
    try:
        for client in clients:
            await client.connect(server)
            [client.head] = await client.snapshots()
        print("loads:", await rate(clients, Client.load, seconds))
        print("commits:", await rate(clients, Client.commit, seconds))

        async def commit_to_the_end(client: Client) -> None:
            while True:
                await client.commit()

        asyncio.get_running_loop().call_later(1, server.process.kill)
        await asyncio.gather(*map(commit_to_the_end, clients), return_exceptions=True)
        server.process.wait()
        server, lost = Server(lake, server.token), 0
        for client in clients:
            await client.connect(server)
            lost += max(client.head["sequence-number"] - len(await client.snapshots()), 0)
        print(f"lost to kill -9: {lost} of {sum(client.head['sequence-number'] - 1 for client in clients)} commits")
        sys.exit(1 if lost else 0)
    finally:
        server.process.kill()
        server.process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--connections", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=10, help="of each kind of request")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = "SELECT i AS id, i::STRING AS note, now() AS at FROM range(100) r(i)"
        lochan(Path(folder)).run([f"CREATE TABLE t{number} AS {rows}" for number in range(options.connections)])
        asyncio.run(measure(Path(folder), options.connections, options.seconds))


if __name__ == "__main__":
    main()
