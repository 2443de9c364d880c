"""The links in the README, the changelog and the manual."""

import re
from urllib.parse import unquote

from support import REPOSITORY

PAGES = [REPOSITORY / "README.md", REPOSITORY / "CHANGELOG.md", *sorted(REPOSITORY.glob("docs/**/*.md"))]
CODE_BLOCK = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)


def prose(page):
    return CODE_BLOCK.sub("", page.read_text())


def anchors(page):
    """Those that GitHub makes of the headings. A heading that repeats gets a number."""
    found = []
    for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE):
        text = re.sub(r"\]\(.*?\)", "", heading).strip().lower()
        found.append(re.sub(r"[^\w -]", "", text).replace(" ", "-"))
    return {*found, *(f"{anchor}-{number}" for anchor in found for number in range(1, found.count(anchor)))}


def relative_links(page):
    without_code = re.sub(r"`[^`]*`", "", prose(page))
    return [link for link in re.findall(r"\]\(([^)\s]+)", without_code) if not re.match(r"\w+:", link)]


def resolves(page, link):
    path, _, anchor = unquote(link).partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_relative_link_and_anchor_resolves():
    links = [(page, link) for page in PAGES for link in relative_links(page)]
    assert links
    assert [f"{page.relative_to(REPOSITORY)}: {link}" for page, link in links if not resolves(page, link)] == []
