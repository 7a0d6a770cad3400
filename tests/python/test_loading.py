import os
import subprocess
import sys

import adcc
import pytest

SLOPE = "import adcc, sys; print(adcc.grad(adcc.load(sys.argv[1]).f)(1))"


def slope_in_new_process(file, **variables):
    return subprocess.run(
        [sys.executable, "-c", SLOPE, file], env=os.environ | variables, capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize(
    ("name", "source", "header"),
    [
        ("a $ #.c", '#include "the k.h"\r\ndouble f(double x) { return K * x; }', "#define K {}"),
        ("OLD.F", "      REAL FUNCTION F(X)\r\n      INCLUDE 'the k.h'\r\n      F = K*X\r\n      END", "      K = {}"),
    ],
)
def test_the_cache_lasts_and_notices_a_header(tmp_path, name, source, header):
    (tmp_path / name).write_text(source + "\n")
    (tmp_path / "the k.h").write_text(header.format(2) + "\n")
    assert adcc.grad(adcc.load(tmp_path / name).f)(1) == 2
    commands = str(adcc.tools.engine().parent)
    assert slope_in_new_process(tmp_path / name, PATH=commands).stdout == "2.0\n"
    (tmp_path / "the k.h").write_text(header.format(3) + "\n")
    assert "sudo apt-get install clang-22 flang-22" in slope_in_new_process(tmp_path / name, PATH=commands).stderr
    assert adcc.grad(adcc.load(tmp_path / name).f)(1) == 3


def test_a_library_keeps_its_own_build(tmp_path):
    (tmp_path / "square.c").write_text("static double k = 1; double square(double *x) { return k++ * *x * *x; }")
    (tmp_path / "cube.c").write_text(
        "double square(double *); double cube(double *x, int n) { return x[n] * square(x); }"
    )
    subprocess.run("adcc -O2 -c square.c cube.c && ar rc lib.a square.o cube.o", shell=True, check=True, cwd=tmp_path)
    more = "double cube(double *, int); double twice(double x) { return 2 * cube(&x, 0); }"
    model = adcc.load(tmp_path / "lib.a", source=more)
    assert model.twice(2) == 16
    assert adcc.grad(model.cube)([2, 3], 1).tolist() == [24, 8]


def test_the_language_of_a_string_is_not_that_of_the_files(tmp_path):
    (tmp_path / "square.c").write_text("double square(double new) { return new * new; }")
    more = 'extern "C" double square(double); double cube(double x) { return x * square(x); }'
    assert adcc.grad(adcc.load(tmp_path / "square.c", source=more, language="c++").cube)(2) == 12


def test_what_cannot_be_loaded(tmp_path):
    (tmp_path / "model.txt").touch()
    for arguments, keywords, message in [
        ([tmp_path / "none.c"], {}, "no file"),
        ([tmp_path / "model.txt"], {}, "language="),
        ([], {"source": "", "language": "cobol"}, "cobol"),
        ([], {}, "needs a file"),
    ]:
        with pytest.raises(adcc.Error, match=message):
            adcc.load(*arguments, **keywords)
