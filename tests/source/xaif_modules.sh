#!/bin/bash
# --ad-xaif-module: the module's own code is what runs, and its faults are errors that name an element and a line.
. "$(dirname "$0")/../script.bash"

cat > main.c <<'END'
#include <ad.h>
#include <math.h>
#include <stdio.h>
static double inner(double x) { return sin(x); }
static double outer(double x) { return 3 * inner(x) + sin(2 * x); }
int main(void) {
  double x = 0, dx = 0;
  __ad_reverse(outer, AD_WRT(x, &dx));
  printf("%g %g\n", dx, __ad_forward(outer, AD_WRT(x, 1.0)));
}
END
gives '5 5' adcc --ad-xaif-module=cat main.c
gives '5 5' adcc --ad-xaif-module='adcc-xaif-forward | tee good.xaif' main.c
# This module takes the slope of the sine to be the sine.
wrong='--ad-xaif-module=adcc-xaif-forward | sed s/cos_scal/sin_scal/'
gives '0 0' adcc "$wrong" main.c
gives '2 2' adcc "$wrong" --ad-xaif-function=inner main.c
gives '3 3' adcc "$wrong" --ad-xaif-function=outer main.c
gives '5 5' adcc --ad-xaif-module="sed 's/\$/\r/' good.xaif" main.c
adcc --ad-xaif-module=cat --ad-xaif-function=absent main.c 2> warnings.txt
contains 'main\.c:[0-9:]+ warning: .*`absent`' warnings.txt

# Two edges of slope 1 add up to an exact 2, which must not round the constant that it meets.
cat > doubled.c <<'END'
#include <ad.h>
static double doubled(double x, double y) { return 0.3 * (x + (x - y)); }
int main(void) { return __ad_forward(doubled, AD_WRT(1.0, 1.0), 2.0) != 0.6; }
END
gives '' adcc --ad-xaif-module=adcc-xaif-forward doubled.c

# The slope of `fabs` compares with 0, which is no tie of the program's. That of `tanh` keeps its digits.
cat > edges.c <<'END'
#include <ad.h>
#include <math.h>
#include <stdio.h>
static double edges(double x) { return fabs(x) + x + 1e18 * tanh(20 + x); }
int main(void) { printf("%.2f\n", __ad_forward(edges, AD_WRT(0.0, 1.0))); }
END
gives 17.99 adcc --ad-xaif-module=adcc-xaif-forward edges.c -lm

# rejects REGEX COMMAND
rejects() {
    refuses "main\.c:[0-9]+:[0-9]+: error: .*$1" adcc --ad-xaif-module="$2" -c main.c
    [ ! -e main.o ]
}
line_of() { grep -n -m1 "$1" good.xaif | cut -d: -f1; }
rejects 'module `exit 3` failed' 'exit 3'
rejects 'the document is empty' true
rejects 'line 21, element <[A-Za-z]+>: the document ends' 'head -n 20 good.xaif'
rejects "line $(line_of cos_scal), element <Intrinsic>: there is no .cosine_scal" 'sed s/cos_scal/cosine_scal/ good.xaif'
rejects "line $(line_of cos_scal), element <Intrinsic>: .*operands" 'sed s/cos_scal/add_scal_scal/ good.xaif'
rejects 'line [0-9]+, element <[A-Za-z]+>: only an active real' "sed 's/active=\"true\"/active=\"false\"/' good.xaif"
rejects 'element <ControlFlowGraph>: its arguments are not those of' "sed '/\"x\"/s/f64/f32/' good.xaif"
rejects 'larger than 256 MiB' yes

root='<CallGraph xmlns="http://www.mcs.anl.gov/XAIF">'
{ echo "$root"; printf '<Scope>%.0s' {1..200}; } > deep.xaif
rejects 'nest more than 128 deep' 'cat deep.xaif'
echo private > private.txt
echo "<!DOCTYPE x [<!ENTITY e SYSTEM \"private.txt\">]>$root&e;</CallGraph>" > entity.xaif
rejects 'entities are not read' 'cat entity.xaif'
lacks private errors.txt
