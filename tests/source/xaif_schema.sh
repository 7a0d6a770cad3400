#!/bin/bash
# What adcc and its module write is valid under the public schema, whose folder XAIF_SCHEMA names.
. "$(dirname "$0")/../script.bash"
schema=${XAIF_SCHEMA:-}
[ -e "$schema/xaif_output.xsd" ] || skip 'XAIF_SCHEMA does not name a folder with the schema'

validate() {
    "$@" --ad-emit=xaif -o exported.xaif
    xmllint --nonet --noout --schema "$schema/xaif.xsd" exported.xaif
    adcc-xaif-forward < exported.xaif > transformed.xaif
    xmllint --nonet --noout --schema "$schema/xaif_output.xsd" transformed.xaif
}
cp "$tests/../examples/xaif/model.c" '<a & "b">.c'
validate adcc '<a & "b">.c'
validate adfc "$tests/../examples/xaif/model.f90"
for case in irreducible_goto linked_list loop_exits mixed_precision mutual_recursion switch_fallthrough; do
    validate adcc -I"$tests" "$tests/c/$case.c"
done
