"""One browser and one server for all of these tests. Each gets a tab of its own, which must keep the page's rules."""

import pytest
from playwright.sync_api import expect

from console.browsing import Console, chromium, served_demo

MARKUP = """<img src=x onerror="alert('&amp;')">"""
QUOTED = MARKUP.replace("'", "''")
ODD_TABLE = f"`<i>odd`.`{MARKUP}`"
SCENE = f"""
CREATE SCHEMA `<i>odd`;
CREATE TABLE {ODD_TABLE} (`{MARKUP}` STRING COMMENT '{QUOTED}') COMMENT '{QUOTED} quokka';
INSERT INTO {ODD_TABLE} VALUES ('{QUOTED}');
ALTER TABLE {ODD_TABLE} SET TAGS ('<u>' = '{QUOTED}');
ALTER TABLE {ODD_TABLE} CREATE BRANCH `{MARKUP}`;
CREATE VIEW `<i>odd`.constructor AS FROM {ODD_TABLE};
CREATE TABLE crumbs (n INT) USING HUDI;
{"INSERT INTO crumbs VALUES (1);" * 6}
CREATE TABLE bare (n INT);
CREATE SCHEMA many COMMENT 'Sixty views';
{"".join(f"CREATE VIEW many.v{n:02} AS SELECT 1 AS n;" for n in range(60))}
CREATE USER ana;
CREATE USER newcomer;
GRANT SELECT (city) ON TABLE silver.customers TO USER ana;
GRANT SELECT ON SCHEMA gold TO USER ana;
CREATE FUNCTION hide(v STRING) RETURN '***';
ALTER TABLE gold.dim_customer ALTER COLUMN city SET MASK hide;
"""
# When text is typed over coloured text, the browser itself tries to add a style, and is rightly refused.
REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) => {
  if (event.effectiveDirective !== "style-src-attr") reportError(`${event.effectiveDirective}: ${event.blockedURI}`);
})"""


@pytest.fixture(scope="session")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The lake and its server."""
    with served_demo(tmp_path_factory.mktemp("demo"), SCENE) as served:
        yield served


@pytest.fixture
def visitor(browser, demo):
    """A tab at the sign-in page."""
    with browser.new_context() as context:
        context.add_init_script(REPORT_VIOLATIONS)
        page, faults, requests = context.new_page(), [], []
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        context.on("request", lambda request: requests.append((request.url, request.headers)))
        console = Console(page, demo[1])
        yield console
    assert faults == []
    for url, headers in requests:
        assert url.removeprefix("blob:").startswith(console.url)
        assert "lochan_" not in url
        assert ("/api/" in url) == ("authorization" in headers)


@pytest.fixture
def console(visitor, demo):
    """The admin's tab."""
    visitor.sign_in(demo[1].token)
    expect(visitor.page.get_by_role("banner")).to_contain_text("lake_owner")
    return visitor
