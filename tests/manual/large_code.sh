#!/bin/bash
# The guide to a large code runs as it is written, on the archive of the field suite.
. "$(dirname "$0")/../script.bash"

archive=$(PYTHONPATH=$tests/field python3 -c '
from runner import downloads, entries
print(downloads.archive_of(next(entry for entry in entries.read_entries() if entry.name == "sundials")))')
mkdir sundials && tar --extract --file "$archive" --directory sundials --strip-components 1
python3 "$tests/manual/follow.py" "$tests/../docs/large-code.md"
