"""A Chromium that reaches only loopback, and the demo's lake for it to look at."""

import contextlib
import os
import shutil

from playwright.sync_api import sync_playwright

from conftest import Lake
from serving import Server

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
CURATION = """
CREATE ROLE analysts;
CREATE USER ana;
GRANT ROLE analysts TO USER ana;
GRANT SELECT ON SCHEMA gold TO ROLE analysts;
ALTER TABLE gold.fact_sales CREATE BRANCH trial;
ALTER TABLE gold.fact_sales CREATE TAG february;
"""


@contextlib.contextmanager
def chromium():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Put chromium on the path, or name it in CHROMIUM."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@contextlib.contextmanager
def served_demo(folder, more_sql=""):
    """The lake and its server."""
    lake = Lake(folder)
    lake.run("demo", "--lake", "lake")
    lake.sql(CURATION + more_sql)
    server = Server(lake)
    try:
        yield lake, server
    finally:
        with server.process:
            server.process.kill()


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Sign in").click()
