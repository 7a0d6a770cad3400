#!/bin/bash
# The part of the field suite that is quick enough for every run of the tests: GSL without its special functions.
exec "$(dirname "$0")/suite" --work . --processes 1 --flags=-O2 gsl/integration gsl/roots gsl/splines
