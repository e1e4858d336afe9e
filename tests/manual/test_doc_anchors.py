"""A link to a section of the manual must name a heading that the page has."""

import re

import pytest

from conftest import ROOT

PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/**/*.md")])


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub spells them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_name_real_headings(page):
    links = re.findall(r"\]\(([\w./-]*)#([^)]*)\)", prose(page))
    assert [(path, name) for path, name in links if name not in anchors(page.parent / (path or page.name))] == []
