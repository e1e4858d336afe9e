"""Unpacks DuckDB's C++ headers, which its conda package lacks, from the source distribution on pip's index."""

import hashlib
import io
import os
import re
import subprocess
import sys
import tarfile
import urllib.parse
import urllib.request
from pathlib import Path

ARCHIVE = "duckdb-1.5.1.tar.gz"
SHA256 = "b370d1620a34a4538ef66524fcee9de8171fa263c701036a92bc0b4c1f2f9c6d"
HEADERS = "duckdb-1.5.1/external/duckdb/src/include/"


def index_url() -> str:
    """The index that pip would use. `pip download` itself would build the package to learn its metadata."""
    configured = subprocess.run(
        [sys.executable, "-m", "pip", "config", "get", "global.index-url"], capture_output=True, text=True, check=False
    ).stdout.strip()
    if chosen := os.environ.get("PIP_INDEX_URL") or configured:
        return chosen
    from pip._internal.models.index import PyPI  # noqa: PLC0415

    return str(PyPI.simple_url)


def download(url: str) -> bytes:
    with urllib.request.urlopen(url, timeout=300) as response:
        return bytes(response.read())


def main(target: Path) -> None:
    page = index_url().rstrip("/") + "/duckdb/"
    link = re.search(rf'href="([^"]*{re.escape(ARCHIVE)})[#"]', download(page).decode())
    if not link:
        sys.exit(f"pip's index does not list {ARCHIVE}")
    archive = download(urllib.parse.urljoin(page, link[1]))
    if hashlib.sha256(archive).hexdigest() != SHA256:
        sys.exit(f"{ARCHIVE} does not have the expected checksum")
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        headers = [m.replace(name=m.name.removeprefix(HEADERS)) for m in tar if m.name.startswith(HEADERS)]
        tar.extractall(target, headers, filter="data")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
