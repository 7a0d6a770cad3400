/* The result of __ad_sparse_jacobian and __ad_sparse_hessian. */
#ifndef __AD_SPARSE_H
#define __AD_SPARSE_H
#pragma GCC system_header

/* A matrix in compressed rows. Start it as zeros, and pass it again to reuse its pattern. */
struct ad_sparse {
  int rows, columns;
  int version;    /* goes up whenever the pattern changes, which also moves the arrays */
  int *row_start; /* rows + 1 places in the next two arrays; the last is the count of entries */
  int *column;    /* from 0, rising within a row */
  double *value;
  void *memory; /* private */
};

static __inline__ void ad_sparse_free(struct ad_sparse *matrix) {
  __builtin_free(matrix->memory);
  __builtin_memset(matrix, 0, sizeof *matrix);
}

#endif
