#!/bin/bash
# Build systems that probe the compiler get clang's answers.
. "$(dirname "$0")/../script.bash"

for question in --version -dumpversion -dumpmachine -v -print-prog-name=ld -print-search-dirs; do
    prints "$(clang-22 $question 2>&1)" adcc $question
done

cat > configure.ac <<'END'
AC_INIT([probe], [1])
AC_PROG_CC
AC_PROG_CXX
AC_CHECK_HEADERS([ad.h no_such_header.h])
AC_CHECK_FUNCS([printf no_such_function])
AC_CHECK_SIZEOF([double])
AC_OUTPUT
END
autoconf
./configure CC=adcc CXX=adcxx > configured.txt
for answer in 'ad.h... yes' 'no_such_header.h... no' 'printf... yes' 'no_such_function... no' 'double... 8'; do
    contains " $answer" configured.txt
done

write_cube
cat > CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(probe C)
try_compile(works ${CMAKE_BINARY_DIR}/try SOURCES ${CMAKE_SOURCE_DIR}/main.c ${CMAKE_SOURCE_DIR}/model.c
            ${CMAKE_SOURCE_DIR}/square.c)
find_library(math m)
message(STATUS "${CMAKE_C_COMPILER_ID} ${works} ${CMAKE_LIBRARY_ARCHITECTURE} ${math}")
END
CC=adcc cmake -S . -B build > configured.txt
contains "Clang TRUE $(gcc -print-multiarch) /.*/libm\.so" configured.txt
