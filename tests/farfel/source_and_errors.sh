#!/bin/bash
# Files as people save them compile, and mistakes are reported at their own line.
source "$(dirname "$0")/../script.bash"

mkdir 'my models'
{
    printf '\xEF\xBB\xBFc caf\xC3\xA9\r\n\r\n\tx = 3\r\n'
    printf '%-72s%s\r\n' '      adf (x)' 'SEQ00010'
    printf '10\ty = x* ! a remark\r\n\t1 x\r\n\tend adf (d = tangent(y))\r\n\tprint "(f3.1)", d\r\n\tend'
} > 'my models/a b.FF'
gives 6.0 adfc 'my models/a b.FF'

# mistake REGEX STATEMENT...
mistake() {
    printf '      %s\n' 'SUBROUTINE S(X, N)' "${@:2}" END > bad.ff
    refuses "^bad.ff:$1" adfc -c bad.ff
    [ ! -e bad.o ]
}
mistake '2:7: error: .* never closed' 'ADF (X)'
mistake '3:7: error: END ADR closes the ADF block of line 2' 'ADF (X)' 'END ADR (D = COTANGENT(X))'
mistake '3:7: error: .* take COTANGENT, not TANGENT' 'ADR (X)' 'END ADR (D = TANGENT(X))'
mistake '2:7: error: N is not a REAL' 'ADF (N)' 'END ADF (D = TANGENT(X))'
mistake '3:7: error: RETURN cannot leave' 'ADF (X)' 'IF (N .GT. 0) RETURN' 'END ADF (D = TANGENT(X))'
mistake '4:7: error: .* innermost open' 'IF (N .GT. 0) THEN' 'ADF (X)' 'END IF' 'END ADF (D = TANGENT(X))'
mistake '2:7: error: expected a list of seeds' 'ADF (X + 1)' 'END ADF (D = TANGENT(X))'
mistake '3:[0-9]+: error: ' 'ADF (X)' 'X = .TRUE. + X' 'END ADF (D = TANGENT(X))'
