"""Does what a page of the manual tells its reader to do, in the current folder.

A block of code is saved under the file name that ends the sentence before it. In a console block, each command is run and
must print each line that is shown after it. `...` stands for any text, and so do the figures in a line with a time.
"""

import re
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"(?:`(?P<file>[\w.]+)`:\n\n)?^```(?P<kind>\w+)\n(?P<text>.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def pattern_for(shown: str) -> str:
    pattern = ".*".join(" +".join(map(re.escape, piece.split())) for piece in shown.split("..."))
    return re.sub(r"\d+\\\.\d+", r"[\\d.]+", pattern) if re.search(r"\d s\b", shown) else pattern


def run(command: str, shown: str) -> None:
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    print(f"$ {command}\n{done.stdout}", end="", flush=True)
    if (done.returncode != 0) != ("error:" in shown):
        sys.exit(f"FAIL: the exit status is {done.returncode}")
    for line in shown.splitlines():
        if not re.search(f"^ *{pattern_for(line)} *$", done.stdout, re.MULTILINE):
            sys.exit(f"FAIL: the page shows a line that was not printed: {line}")


for block in BLOCK.finditer(Path(sys.argv[1]).read_text()):
    if block["kind"] == "console":
        for command, shown in COMMAND.findall(block["text"]):
            run(command, shown)
    elif block["file"]:
        Path(block["file"]).write_text(block["text"])
    elif block["kind"] != "text":
        sys.exit(f"FAIL: nothing tries this block:\n{block['text']}")
