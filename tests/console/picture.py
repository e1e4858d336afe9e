"""Takes the README's picture of the demo's lake: `make console-picture`."""

import tempfile
from pathlib import Path

from conftest import ROOT
from console.browsing import Console, chromium, served_demo

with tempfile.TemporaryDirectory() as folder, served_demo(Path(folder)) as (_, server), chromium() as browser:
    console = Console(browser.new_page(viewport={"width": 1400, "height": 610}), server)
    console.sign_in(server.token)
    console.visit("table", name="gold.fact_sales", tab="lineage")
    for awaited in ("weekly_sales", "certified", "29,466"):
        console.main.get_by_text(awaited).first.wait_for()
    console.page.screenshot(path=ROOT / "docs/console.png")
