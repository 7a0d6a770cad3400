#!/bin/bash
# The Python package, from the checkout. The tests of JAX and PyTorch run where those are installed.
. "$(dirname "$0")/../script.bash"

PYTHONPATH=$tests/../python python3 -m pytest --quiet "$tests/python"
