// What a sweep defines, besides `inputs`, `outputs` (which is 1) and `evaluate`. In Fortran they are bound to C.
#pragma once
#include "job.h"

enum { NAME_SIZE = 80 };

// Makes `evaluate` compute the function with this number, from 0, and names it. False if there is none.
bool choose_function(int number, char *name);

// Moves x, which holds zeros, to the chosen function's point with this number, and names it. False if there is none.
bool choose_point(int number, double *x, char *name);

// False if the chosen function does not take this input.
bool name_input(int input, char *name);
