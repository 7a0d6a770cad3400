/* Formulas for well-known functions whose bodies lose slopes at special points. `rules/formulas.rs` names the
 * functions, and this unit is compiled once for each REAL.
 *
 * A formula leaves in `*y` exactly what the function's `body` does. Where that has the right slopes, it just calls it.
 * Elsewhere it calls it on constants, and says what the result is like. It only ever tests constants, so it has no ties
 * of its own. */
#include "../models/model.h"
#include "../models/pairs.h"

#include <float.h>
#include <stdbool.h>
#include <stdlib.h>
#include <tgmath.h>

typedef long double extended;
typedef REAL real;

#define NAMED(name, type) MODEL(name##_##type)
#define NAMED_FOR(name, type) NAMED(name, type)
#define FORMULA(name, ...) void NAMED_FOR(name, REAL)(void body(real *, __VA_ARGS__), real *y, __VA_ARGS__)
/* Only a helper may be handed the body, which is to be called directly. */
#define HELPER __attribute__((always_inline)) static inline

#define PI ((real)3.141592653589793238462643383279502884L)

static void is_like(real *y, real formula) { *y = LIKE(*y, formula); }

#include "bessel.h"
#include "eigen.h"
#include "elementary.h"
#include "elliptic.h"
#include "polynomials.h"
#include "products.h"
#include "zeta.h"
