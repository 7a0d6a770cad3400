"""Copy the programs here to the current folder, with the manual's snippets in place of their `@@` lines.

`@@ TEXT` stands for the one paragraph of code that holds TEXT. Every paragraph must be used.
"""

import re
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
SNIPPET = re.compile(r"^```(?:c|cpp|fortran|python|rust)\n(.*?)\n```$", re.MULTILINE | re.DOTALL)
# `follow.py` runs these pages whole.
FOLLOWED = {"large-code.md", "tutorial.md"}

pages = [ROOT / "README.md", *(page for page in (ROOT / "docs").glob("*.md") if page.name not in FOLLOWED)]
snippets = [snippet for page in pages for snippet in SNIPPET.findall(page.read_text())]
paragraphs: set[str] = {paragraph for snippet in snippets for paragraph in snippet.split("\n\n")}
unused = set(paragraphs)


def paragraph_for(marker: re.Match[str]) -> str:
    named = [text for text in paragraphs if text == marker[1]] or [text for text in paragraphs if marker[1] in text]
    if len(named) != 1:
        sys.exit(f"{len(named)} paragraphs of the manual hold: {marker[1]}")
    unused.discard(named[0])
    return named[0]


for program in (HERE / "programs").iterdir():
    Path(program.stem).write_text(re.sub(r"(?m)^ *@@ (.*)$", paragraph_for, program.read_text()))
if unused:
    sys.exit("no program holds these snippets:\n\n" + "\n\n".join(sorted(unused)))
