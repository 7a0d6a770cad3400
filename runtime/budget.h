/* See budget.c. */
#pragma once
#include "runtime.h"

/* 0 if the environment sets none. It is read once. */
size_t __adcc_asked_budget(void);
/* For a request whose tape holds this much by now. */
size_t __adcc_default_budget(size_t tape);
