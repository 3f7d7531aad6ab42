"""Every link between Markdown pages, and every mention of a page of the manual in other files, must lead somewhere."""

import re
from pathlib import Path

from tests.docs.reference import ROOT

FOLDERS = ("appliance", "benchmarks", "deploy", "docs", "lineage", "review", "tests")
SOURCE = {".py", ".html", ".js", ".mk", ".tf", ".hcl", ".toml", ".sh", ".service", ".conf", ""}


def files(suffixes):
    inside = (file for folder in FOLDERS for file in (ROOT / folder).rglob("*"))
    return [
        file
        for file in (*ROOT.iterdir(), *inside)
        if file.suffix in suffixes and file.is_file() and ".terraform" not in file.parts
    ]


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors(page):
    """Returns the anchors that GitHub gives to the page's headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in link]


def resolves(link, page):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_links_between_pages_resolve():
    found = [(link, page) for page in files({".md"}) for link in links(page)]
    assert found
    assert [(link, page) for link, page in found if not resolves(link, page)] == []


def test_pages_that_other_files_mention_exist():
    mention = re.compile(r"(?<![\w/])docs/[\w/-]+\.md(?:#[\w-]+)?")
    found = [(link, file) for file in files(SOURCE) for link in mention.findall(file.read_text(errors="replace"))]
    assert found
    assert [(link, file) for link, file in found if not resolves(link, ROOT / "README.md")] == []


def test_the_readme_links_to_every_page_of_the_manual():
    linked = {ROOT / link.partition("#")[0] for link in links(ROOT / "README.md")}
    assert set((ROOT / "docs").rglob("*.md")) - linked == set()


def test_a_missing_page_or_heading_is_noticed(tmp_path: Path):
    page = tmp_path / "page.md"
    page.write_text("## Back up, `now`\n\n```sh\n# a comment\n```\n\n[a](#back-up-now) [b](#a-comment) [c](gone.md)\n")
    assert [resolves(link, page) for link in links(page)] == [True, False, False]
