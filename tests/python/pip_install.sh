#!/bin/bash
# A checkout, a wheel and a git URL each install a package that works with the checkout deleted.
. "$(dirname "$0")/../script.bash"
is_thorough || skip "it builds adcc three times; make test-python runs it"

copy_checkout
# What is installed does not depend on the profile, and the unoptimised one builds sooner.
export CARGO_TARGET_DIR=$PWD/build CARGO_PROFILE_DEV_DEBUG=false MATURIN_PEP517_ARGS='--profile dev' XDG_CACHE_HOME=$PWD/cache
unset PYTHONPATH
for root in from-path from-wheel from-git; do python3 -m venv $root; done
from-path/bin/pip install --quiet ./checkout
from-wheel/bin/pip wheel --quiet --no-deps ./checkout
from-wheel/bin/pip install --quiet adcc-*.whl
from-git/bin/pip install --quiet "git+file://$PWD/checkout"
rm -rf checkout build

cat > fit.py <<'END'
import sys
import adcc
import numpy as np
from scipy.optimize import minimize

y, p0 = 2 * np.exp(-0.3 * np.arange(10)), [1, 1]
model = adcc.load(sys.argv[1])
fit = minimize(adcc.value_and_grad(model.misfit), p0, args=(y, len(y)), jac=True)
print("%.3f %.3f" % tuple(fit.x))
END
write_cube
for root in from-path from-wheel from-git; do
    refuses 'sudo apt-get install clang-22' env PATH=/nowhere $root/bin/python fit.py "$tests/python/models/model.c"
    for model in model.c model.f90; do
        prints '2.000 0.300' env PATH=/usr/bin:/bin $root/bin/python fit.py "$tests/python/models/$model"
    done
    gives "$cube" $root/bin/adcc main.c model.c square.c
done
