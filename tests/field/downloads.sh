#!/bin/bash
# An entry is skipped if the machine has no registry for it, and fails if the registry holds another file.
. "$(dirname "$0")/../script.bash"
export XDG_CACHE_HOME=$PWD/cache APT_CONFIG=$PWD/apt.conf PIP_INDEX_URL=file://$PWD/no-index
echo "Dir::Etc::SourceList \"$PWD/sources.list\"; Dir::Etc::SourceParts \"/dev/null\";" > apt.conf
suite() { "$tests/field/suite" --work work --flags=-O2 "$@"; }

: > sources.list
status=0
suite gsl simple-dftd3 > output.txt 2>&1 || status=$?
[ $status = 77 ] || fail "status $status: $(cat output.txt)"
contains '^\| gsl .* skipped' output.txt
contains '^\| simple-dftd3 .* skipped' output.txt

echo "deb copy://$PWD/mirror bookworm main" > sources.list
archive=mirror/$(sed -n 's/^debian = "\(.*\)"/\1/p' "$tests/field/gsl/entry.toml")
mkdir -p "$(dirname "$archive")"
echo 'something else' > "$archive"
refuses 'FAILED: .* has the checksum' suite gsl
prints '' ls -A cache/adcc-field

refuses 'there is no gsl/nothing' suite gsl/nothing
