#!/bin/bash
# Each way for an active value to come back through text or a library's buffer is refused in both modes. Programs that
# only print active values, and read others, keep working.
. "$(dirname "$0")/../script.bash"

# program MODE BODY...: each body becomes a function with a request of its own.
program() {
    cat > trips.cpp <<'END'
#include <ad.h>
#include <complex>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>
#include <iterator>
#include <random>
#include <sstream>
#include <string>
char shared[64];
std::stringstream outside;
std::ofstream logged("log.txt");
std::ifstream forcing("forcing.txt");
FILE *c_logged = fopen("c_log.txt", "w"), *c_forcing = fopen("forcing.txt", "r");
void format(char *to, const char *form, ...) { va_list rest; va_start(rest, form); vsnprintf(to, 64, form, rest); va_end(rest); }
END
    local number=0 calls= shadow=$([ "$1" = forward ] && echo 1.0 || echo '&d')
    for body in "${@:2}"; do
        echo "double f$number(double x) { double y = 3; char b[64]; $body; return x * y; }" >> trips.cpp
        calls+="{ double d = 0, r = __ad_$1(f$number, AD_WRT(2.0, $shadow)); fprintf(stderr, \"%g \", d ? d : r); }"
        number=$((number + 1))
    done
    echo "int main() { $calls }" >> trips.cpp
}

lossy=(
    'snprintf(b, 64, "%.17g", x); y = strtod(b, 0)'
    'sprintf(shared, "%a", x); sscanf(shared, "%lf", &y)'
    'char c[64]; format(b, "%.17g", x); strcpy(c, b); y = atof(c)'
    'y = std::stod(std::to_string(x))'
    'std::ostringstream o; o << "" << x; std::istringstream i(o.str()); i >> y'
    'outside << x; outside >> y'
    'std::stringstream s; s << x << "\n"; std::string line; std::getline(s, line); y = strtod(line.c_str(), 0)'
    'FILE *t = tmpfile(); fprintf(t, "%.17g", x); rewind(t); if (fscanf(t, "%lf", &y) != 1) abort()'
    'FILE *t = fopen("t", "w"); fprintf(t, "%g", x); fclose(t); t = fopen("t", "r"); y = strtod(fgets(b, 64, t), 0)'
    '{ std::ofstream o("t"); o << x; } std::ifstream i("t"); i >> y'
    '{ std::ofstream o("t"); o.write((char *)&x, 8); } std::ifstream i("t"); i.read((char *)&y, 8)'
    'std::string s; s.append((char *)&x, 8); s.copy((char *)&y, 8)'
    'std::string s(8, 0); memcpy(&s[0], &x, 8); std::string t = s; memcpy(&y, t.data(), 8)'
    'std::string s; for (int i = 0; i < 8; i++) s.push_back(((char *)&x)[i]); y = *(const double *)s.data()'
    'y = std::stod((std::ostringstream() << x).str())'
    'std::stringstream s; std::copy(&x, &x + 1, std::ostream_iterator<double>(s, " ")); s >> y'
    'std::stringstream s; s << x; y = *std::istream_iterator<double>(s)'
    'std::stringstream s; std::normal_distribution<double> from(x, 1), to; s << from; s >> to; y = to.mean()'
    'std::stringstream s; std::complex<double> z; s << std::complex<double>(x, 1); s >> z; y = z.real()'
    'FILE *t = tmpfile(); fwrite(&x, 8, 1, t); rewind(t); for (int i = 0; i < 8; i++) ((char *)&y)[i] = fgetc(t)'
    'FILE *t = tmpfile(); fprintf(t, "%9.3f", x); rewind(t); for (int i = 0; i < 9; i++) b[i] = getc(t); b[9] = 0; y = atof(b)'
    'char c[64]; int i = 0; snprintf(b, 64, "%g", x); do c[i] = b[i] == 44 ? 46 : b[i]; while (b[i++]); y = strtod(c, 0)'
    'char c[64]; int i = 0; snprintf(b, 64, "%g", x); do c[i] = tolower(b[i]); while (b[i++]); y = strtod(c, 0)'
)
harmless=(
    'std::cout << x << std::endl; printf("%g", x); y = atof("3") + 0 * strtod(shared, 0)'
    'snprintf(b, 64, "%g", x); puts(b); std::istringstream("3") >> y'
    'std::string given = "3"; std::ostringstream o; o << given << x; y = std::stod(given)'
    'fprintf(c_logged, "%g", x); if (fscanf(c_forcing, "%lf", &y) != 1) abort()'
    'std::ifstream i("forcing.txt"); i >> y; std::ofstream o("t"); o << x * y'
    'snprintf(b, 64, "%g", ad_stop(x) + 1); y = atof(b)'
    'std::ofstream o("t"); o.write((char *)&x, 8)'
    'y = 3; std::istringstream("").read((char *)&x, 8)'
)
echo 3 > forcing.txt
for mode in forward reverse; do
    # clang stops after 20 errors.
    for first in 0 12; do
        some=("${lossy[@]:first:12}")
        program $mode "${some[@]}"
        refuses 'may read back active values' adcxx -O1 -c trips.cpp
        for number in "${!some[@]}"; do contains "^trips.cpp:$((number + 19)):[0-9]+: (error|note)" errors.txt; done
    done
    program $mode "${harmless[@]}"
    adcxx -O1 trips.cpp -o trips
    prints '3 3 3 3 3 3 3 3 ' sh -c './trips > /dev/null'
done
