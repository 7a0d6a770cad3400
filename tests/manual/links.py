"""Checks that each link between the repository's pages leads to a file and a heading, and stays in the book."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
BOOK = ROOT / "docs"
CODE = re.compile(r"^```.*?^```$", re.MULTILINE | re.DOTALL)


def prose_of(page: Path) -> str:
    return CODE.sub("", page.read_text())


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page: Path, link: str) -> bool:
    file, _, anchor = link.partition("#")
    target = (page.parent / file).resolve() if file else page
    leaves_book = page.parent == BOOK and target.parent != BOOK
    return target.exists() and not leaves_book and (not anchor or anchor in anchors_of(target))


pages = [*ROOT.glob("*.md"), *BOOK.glob("*.md"), ROOT / "tests/README.md"]
links = [(page, link) for page in pages for link in re.findall(r"\]\(([^ )]+)\)", prose_of(page))]
if broken := [f"{page.relative_to(ROOT)}: {link}" for page, link in links if not leads_somewhere(page, link)]:
    sys.exit("\n".join(["These links lead nowhere:", *broken]))
