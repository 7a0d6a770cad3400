"""Compile one kernel with Enzyme. usage: enzyme_cc.py WHEEL_DIR SOURCE OBJECT CLANG [FLAGS...]

The enzyme-ad wheel holds a clang and an LLVM of its own, and runs LLVM's O3 pipeline with Enzyme's passes in it. Its
output is respelled for our older LLVM and left beside OBJECT as a .ll file. Our clang then makes the object,
optimising once more, which adds the SLP vectoriser that the wheel leaves off.
"""

import importlib
import itertools
import re
import shlex
import struct
import subprocess
import sys
from pathlib import Path

FORWARDED = {"-target-cpu", "-target-feature", "-tune-cpu", "-internal-isystem", "-pic-level", "-I", "-D"}


def frontend_flags(clang: list[str], source: str) -> list[str]:
    """The target, include and macro options that our clang would hand to its own front end."""
    plan = subprocess.run([*clang, "-###", "-c", source], capture_output=True, text=True, check=True).stderr
    words = shlex.split(next(line for line in plan.splitlines() if '"-cc1"' in line))
    pairs = [word for pair in itertools.pairwise(words) if pair[0] in FORWARDED for word in pair]
    # The wheel's front end runs at -O1, where it would mark every loop as not to be unrolled.
    return [*pairs, "-fgnuc-version=4.2.1", "-ffp-contract=on", "-funroll-loops"]


def respell(ir: str) -> str:
    def bits(number: re.Match[str]) -> str:
        return "0x" + struct.pack(">d", float(number[0].replace("qnan", "nan"))).hex().upper()

    ir = re.sub(r", target_mem\d*: \w+", "", ir)
    ir = re.sub(r" dead_on_return\(\d+\)", "", ir)
    ir = re.sub(r"(distinct !\{!\d+), i1 false", r"\1", ir)
    ir = re.sub(r"\bf0x([0-9A-F]{16})\b", r"0x\1", ir)
    ir = re.sub(r"(?<=[ (])[+-](inf|qnan)\b", bits, ir)
    return re.sub(r"define internal (?=.*@by_tool\()", "define ", ir)


def main() -> None:
    wheel, source, output, *clang = sys.argv[1:]
    # Loading the extension directly spares us jax, which the package around it imports.
    sys.path.insert(0, str(Path(wheel, "enzyme_ad", "jax")))
    enzyme = importlib.import_module("enzyme_call")
    ir = Path(output).with_suffix(".ll")
    # The wheel wants an entry point over tensors. It gets an empty one.
    text = f'#include "{source}"\ntemplate <class T> void unused(T &) {{}}\n'
    flags = frontend_flags(clang, source)
    enzyme.compile_to_llvm(str(ir), text, "unused", [("double", [1])], [], flags, enzyme.Language.CPP, False, "")
    ir.write_text(respell(ir.read_text()))
    sys.exit(subprocess.run([*clang, "-w", "-c", str(ir), "-o", output], check=False).returncode)


if __name__ == "__main__":
    main()
