/* The matrix products under the crate faer. The first has a body of assembly. */

#pragma clang diagnostic ignored "-Wunused-parameter"

enum faer_type { F32, F64, C32, C64 };
enum faer_part { LOWER_PART, UPPER_PART, BOTH_PARTS };

HELPER long place_of(const void *indices, bool are_wide, long i) {
  return !indices ? i : are_wide ? ((const long *)indices)[i] : ((const unsigned *)indices)[i];
}

/* dst = alpha lhs diag(diagonal) rhs, or with `adds` dst plus that. */
#define PRODUCT(number, conjugate)                                                                                          \
  EACH(j, 0, columns) {                                                                                                     \
    number *column = (number *)dst + place_of(column_indices, are_wide, j) * dst_across;                                    \
    long first = part == LOWER_PART ? j : 0, end = part == UPPER_PART && j < rows ? j + 1 : rows;                           \
    EACH(i, first, adds ? first : end) column[place_of(row_indices, are_wide, i) * dst_down] = 0;                           \
    EACH(k, 0, depth) {                                                                                                     \
      number factor = ((const number *)rhs)[k * rhs_down + j * rhs_across];                                                 \
      factor = *(const number *)alpha * (conjugates_rhs ? conjugate factor : factor);                                       \
      if (diagonal) factor *= __real__((const number *)diagonal)[k * diagonal_step];                                        \
      EACH(i, first, end) {                                                                                                 \
        number entry = ((const number *)lhs)[i * lhs_down + k * lhs_across];                                                \
        column[place_of(row_indices, are_wide, i) * dst_down] += (conjugates_lhs ? conjugate entry : entry) * factor;       \
      }                                                                                                                     \
    }                                                                                                                       \
  }

void NAMED_FOR(faer_product, REAL)(void *body, unsigned char type, bool are_wide, bool has_avx512, long rows, long columns, long depth,
                                   void *dst, long dst_down, long dst_across, const void *row_indices, const void *column_indices,
                                   unsigned char part, bool adds, const void *lhs, long lhs_down, long lhs_across,
                                   bool conjugates_lhs, const void *diagonal, long diagonal_step, const void *rhs, long rhs_down,
                                   long rhs_across, bool conjugates_rhs, const void *alpha, long threads) {
  if (type == F32) PRODUCT(float, )
  else if (type == F64) PRODUCT(double, )
  else if (type == C32) PRODUCT(float _Complex, ~)
  else PRODUCT(double _Complex, ~)
}

/* dst = kept dst + factor lhs rhs, for the crates gemm and nano-gemm, which choose among hundreds of kernels. */
HELPER void real_product(long rows, long columns, long depth, real *dst, long dst_down, long dst_across, const real *lhs, long lhs_down,
                         long lhs_across, const real *rhs, long rhs_down, long rhs_across, bool reads, real kept, real factor) {
  EACH(j, 0, columns) {
    real *column = dst + j * dst_across;
    EACH(i, 0, rows) column[i * dst_down] = reads ? kept * column[i * dst_down] : 0;
    EACH(k, 0, depth) {
      real weight = factor * rhs[k * rhs_down + j * rhs_across];
      EACH(i, 0, rows) column[i * dst_down] += lhs[i * lhs_down + k * lhs_across] * weight;
    }
  }
}

#define MATRIX(a, first, second) real *a, long a##_##first, long a##_##second
#define ALL_THREE rows, columns, depth, dst, dst_down, dst_across, lhs, lhs_down, lhs_across, rhs, rhs_down, rhs_across

void NAMED_FOR(small_product, REAL)(void *body, long rows, long columns, long depth, MATRIX(dst, down, across), MATRIX(lhs, down, across),
                                    MATRIX(rhs, down, across), real kept, real factor, bool conjugates_lhs, bool conjugates_rhs) {
  real_product(ALL_THREE, ad_stop(kept) != 0, kept, factor);
}

#define LARGE_PRODUCT(name, ...)                                                                                            \
  void NAMED_FOR(name, REAL)(void *body, long rows, long columns, long depth, MATRIX(dst, across, down), bool reads,        \
                             MATRIX(lhs, across, down), MATRIX(rhs, across, down), real kept, real factor, bool conjugates, \
                             bool conjugates_lhs, bool conjugates_rhs __VA_ARGS__) {                                        \
    real_product(ALL_THREE, reads, kept, factor);                                                                           \
  }
LARGE_PRODUCT(large_product, )
#define THREADS , long has_threads, long threads
LARGE_PRODUCT(threaded_product, THREADS)
