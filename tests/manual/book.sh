#!/bin/bash
# The manual builds as a book with search, which has every page, and no link in the repository leads nowhere.
. "$(dirname "$0")/../script.bash"
root=$tests/..

python3 "$tests/manual/links.py"
"$root/ci/conda-tool" mdbook=0.5 build --dest-dir "$PWD/book" "$root" 2> said.txt || { status=$? && cat said.txt && exit $status; }
lacks 'WARN|ERROR' said.txt
for page in "$root"/docs/[a-z]*.md; do test -s "book/$(basename "$page" .md).html"; done
grep -q 'checkpoint' book/searchindex*.js
