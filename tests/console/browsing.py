"""A Chromium that reaches only loopback, and the demo's lake for it to look at."""

import contextlib
import os
import shutil
from urllib.parse import urlencode

from playwright.sync_api import expect, sync_playwright

from conftest import Lake
from serving import Server

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# What the people who work with such a lake would have added.
CURATION = """
CREATE ROLE finance;
ALTER TABLE gold.fact_sales OWNER TO finance;
COMMENT ON TABLE gold.fact_sales IS 'One row for each order that stands, with its customer as of that day';
COMMENT ON COLUMN gold.fact_sales.revenue IS 'Quantity times price';
COMMENT ON TABLE gold.revenue IS 'Sales by month and product';
ALTER TABLE gold.fact_sales SET TAGS ('domain' = 'sales', 'certified');
ALTER TABLE gold.fact_sales ALTER COLUMN revenue SET TAGS ('unit' = 'EUR');
ALTER TABLE gold.fact_sales CREATE BRANCH trial;
CREATE EXPOSURE weekly_sales DEPENDS ON (gold.revenue) URL 'https://example.com/weekly';
"""

expect.set_options(timeout=20_000)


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
    with server.process:
        try:
            yield lake, server
        finally:
            server.process.kill()


class Console:
    """One tab, used as a person would."""

    def __init__(self, page, server):
        self.page, self.url = page, server.told["Web console"]
        self.main = page.get_by_role("main")
        self.editor = page.get_by_role("textbox", name="SQL")
        page.goto(self.url)

    def sign_in(self, token):
        self.page.get_by_label("Token").fill(token)
        self.page.keyboard.press("Enter")

    def visit(self, page, /, **options):
        self.page.goto(f"{self.url}#/{page}?{urlencode(options)}")

    def card(self, title):
        return self.main.get_by_role("region", name=title, exact=True)

    def press(self, button):
        self.page.get_by_role("button", name=button, exact=True).click()

    def follow(self, link):
        self.main.get_by_role("link", name=link, exact=True).first.click()

    def run(self, script):
        """Returns the results' card."""
        self.visit("sql")
        self.editor.fill(script)
        self.editor.press("Control+Enter")
        return self.card("Results")

    def download(self, button):
        with self.page.expect_download() as started:
            self.press(button)
        return started.value.path().read_bytes().decode()
