/* MPI as one library and one language have it, chosen by OPEN_MPI and FORTRAN. adcc is built without either library.
 *
 * Open MPI's handles are addresses. Here they are integers, which the analyses do not follow. */
#pragma once
#include "../../../c-headers/adcc/rules.h"
#include "../library.h"

#pragma clang diagnostic ignored "-Wunused-parameter"

#if OPEN_MPI
typedef long Handle;
typedef struct { int source, tag, error, rest[3]; } Status;
#define HANDLE(open_mpi, mpich) ({ extern char ompi_##open_mpi; (Handle)&ompi_##open_mpi; })
#define EITHER(open_mpi, mpich) open_mpi
NOTHROW Handle MPI_Comm_f2c(int), MPI_Type_f2c(int), MPI_Op_f2c(int), MPI_Request_f2c(int), MPI_Message_f2c(int), MPI_Win_f2c(int);
NOTHROW int MPI_Comm_c2f(Handle), MPI_Type_c2f(Handle), MPI_Request_c2f(Handle), MPI_Message_c2f(Handle);
#else
typedef int Handle;
typedef struct { int rest[2], source, tag, error; } Status;
#define HANDLE(open_mpi, mpich) mpich
#define EITHER(open_mpi, mpich) mpich
#endif

enum {
  ANY_SOURCE = EITHER(-1, -2),
  PROC_NULL = EITHER(-2, -1),
  ANY_TAG = -1,
  UNDEFINED = -32766,
  THREAD_MULTIPLE = 3,
  WIN_BASE = EITHER(7, 0x66000001),
  WIN_FLAVOR = EITHER(10, 0x66000007),
  FLAVOR_SHARED = 4,
  ORDER_C = EITHER(0, 56),
  DISTRIBUTE_BLOCK = EITHER(0, 121),
  DISTRIBUTE_CYCLIC,
  DEFAULT_BLOCK = EITHER(-1, -49767)
};

enum combiner {
  PREDEFINED = EITHER(0, 1), DUP, CONTIGUOUS, VECTOR, OLD_HVECTOR, HVECTOR, INDEXED, OLD_HINDEXED, HINDEXED, INDEXED_BLOCK,
  OLD_STRUCT, STRUCT, SUBARRAY, DARRAY, F90_REAL, F90_COMPLEX, F90_INTEGER, RESIZED, HINDEXED_BLOCK
};

#define C_IN_PLACE ((void *)EITHER(1, -1))
#define WORLD HANDLE(mpi_comm_world, 0x44000000)
#define SELF HANDLE(mpi_comm_self, 0x44000001)
#define COMM_NULL HANDLE(mpi_comm_null, 0x04000000)
#define TYPE_NULL HANDLE(mpi_datatype_null, 0x0c000000)
#define MESSAGE_NULL HANDLE(message_null, 0x2c000000)
#define REQUEST_NULL HANDLE(request_null, 0x2c000000)
#define SUM HANDLE(mpi_op_sum, 0x58000003)
#define MIN HANDLE(mpi_op_min, 0x58000002)
#define MAX HANDLE(mpi_op_max, 0x58000001)
#define INT HANDLE(mpi_int, 0x4c000405)
#define LONG HANDLE(mpi_long, 0x4c000807)
#define FLOAT HANDLE(mpi_float, 0x4c00040a)
#define DOUBLE HANDLE(mpi_double, 0x4c00080b)

/* The predefined types by what they hold: X(Open MPI's name, MPICH's number). */
#define TYPES_OF_DOUBLES(X)                                                                 \
  X(mpi_double, 0x4c00080b) X(mpi_dblprec, 0x4c00081f) X(mpi_real8, 0x4c000829) X(mpi_dblcplex, 0x4c001022) \
  X(mpi_complex16, 0x4c00102a) X(mpi_c_double_complex, 0x4c001041) X(mpi_cxx_dblcplex, 0x4c001035)
#define TYPES_OF_FLOATS(X)                                                              \
  X(mpi_float, 0x4c00040a) X(mpi_real, 0x4c00041c) X(mpi_real4, 0x4c000427) X(mpi_cplex, 0x4c00081e) \
  X(mpi_complex8, 0x4c000828) X(mpi_c_float_complex, 0x4c000840) X(mpi_cxx_cplex, 0x4c000834)
#define TYPES_OF_INTEGERS(X)                                                                             \
  X(mpi_int, 0x4c000405) X(mpi_unsigned, 0x4c000406) X(mpi_long, 0x4c000807) X(mpi_unsigned_long, 0x4c000808) \
  X(mpi_long_long_int, 0x4c000809) X(mpi_integer, 0x4c00041b) X(mpi_integer8, 0x4c000831) X(mpi_logical, 0x4c00041d) \
  X(mpi_int32_t, 0x4c000439) X(mpi_int64_t, 0x4c00083a) X(mpi_uint32_t, 0x4c00043d) X(mpi_uint64_t, 0x4c00083e)       \
  X(mpi_unsigned_long_long, 0x4c000819) X(mpi_integer4, 0x4c000430)

/* The types of a routine's parameters, and what they stand for. ROUTINE defines a model, and ORIGINAL ends one by
 * calling the library, as LIBRARY does. */
#if FORTRAN
typedef const int *Int, *Object;
typedef int Request;
#define VALUE(x) (*(x))
#define ROUTINE(c, fortran, ...)                         \
  NOTHROW void mpi_##fortran##_(__VA_ARGS__, int *error); \
  void MODEL(mpi_##fortran##_)(__VA_ARGS__, int *error)
#define LIBRARY(c, fortran, ...) (mpi_##fortran##_(__VA_ARGS__, error), *error)
#define FINISH(code) return (void)(*error = code)
/* The sentinels of mpif.h lie in COMMON blocks. A single status can be written to whether or not it is ignored. */
extern int mpi_fortran_bottom_[1], mpi_fortran_in_place_[1], mpi_fortran_statuses_ignore_[1], mpipriv1_[2], mpipriv2_[1];
#define BOTTOM EITHER(mpi_fortran_bottom_, mpipriv1_)
#define IN_PLACE EITHER(mpi_fortran_in_place_, mpipriv1_ + 1)
#define IGNORED ((Status *)EITHER(mpi_fortran_statuses_ignore_, mpipriv2_))
#else
typedef int Int;
typedef Handle Object, Request;
#define VALUE(x) (x)
#define ROUTINE(c, fortran, ...)    \
  NOTHROW int MPI_##c(__VA_ARGS__); \
  int MODEL(MPI_##c)(__VA_ARGS__)
#define LIBRARY(c, fortran, ...) MPI_##c(__VA_ARGS__)
#define FINISH(code) return code
#define BOTTOM NULL
#define IN_PLACE C_IN_PLACE
#define IGNORED ((Status *)EITHER(0, 1))
#endif
#define EXPAND(...) __VA_ARGS__
#define ORIGINAL(...) FINISH(LIBRARY(__VA_ARGS__))
#define SUCCEED FINISH(0)

/* What the program calls a handle, and what C does. The usual types and operations are known at compile time. */
#if FORTRAN && OPEN_MPI
typedef int Name;
#define TO_C(kind, name) MPI_##kind##_f2c(name)
#define FROM_C(kind, handle) MPI_##kind##_c2f(handle)
#define NAMED(handle, number) number
#else
typedef Handle Name;
#define TO_C(kind, name) (name)
#define FROM_C(kind, handle) (handle)
#define NAMED(handle, number) handle
#endif

typedef int Query(void *, Status *), Release(void *), Cancel(void *, int), Delete(Handle, int, void *, void *);
typedef int Copy(Handle, int, void *, void *, void *, int *), Send(const void *, int, Handle, int, int, Handle, Handle *);
NOTHROW Send MPI_Isend, MPI_Issend, MPI_Ibsend;
NOTHROW double MPI_Wtime(void);
NOTHROW int MPI_Query_thread(int *), MPI_Comm_rank(Handle, int *), MPI_Comm_size(Handle, int *),
    MPI_Comm_test_inter(Handle, int *), MPI_Comm_dup(Handle, Handle *), MPI_Comm_free(Handle *),
    MPI_Comm_create_keyval(Copy *, Delete *, int *, void *), MPI_Comm_get_attr(Handle, int, void *, int *),
    MPI_Comm_set_attr(Handle, int, void *), MPI_Win_get_attr(Handle, int, void *, int *),
    MPI_Type_create_keyval(Copy *, Delete *, int *, void *), MPI_Type_get_attr(Handle, int, void *, int *),
    MPI_Type_set_attr(Handle, int, void *), MPI_Type_size(Handle, int *), MPI_Type_dup(Handle, Handle *),
    MPI_Type_free(Handle *), MPI_Type_get_extent(Handle, long *, long *),
    MPI_Type_get_envelope(Handle, int *, int *, int *, int *),
    MPI_Type_get_contents(Handle, int, int, int, int *, long *, Handle *), MPI_Get_count(const Status *, Handle, int *),
    MPI_Grequest_start(Query *, Release *, Cancel *, void *, Handle *), MPI_Grequest_complete(Handle),
    MPI_Irecv(void *, int, Handle, int, int, Handle, Handle *), MPI_Iprobe(int, int, Handle, int *, Status *),
    MPI_Improbe(int, int, Handle, int *, Handle *, Status *), MPI_Recv(void *, int, Handle, int, int, Handle, Status *),
    MPI_Imrecv(void *, int, Handle, Handle *, Handle *), MPI_Start(Handle *), MPI_Cancel(Handle *),
    MPI_Test_cancelled(const Status *, int *), MPI_Request_free(Handle *), MPI_Request_get_status(Handle, int *, Status *),
    MPI_Wait(Handle *, Status *), MPI_Test(Handle *, int *, Status *),
    MPI_Testany(int, Handle *, int *, int *, Status *), MPI_Barrier(Handle), MPI_Ibarrier(Handle, Handle *);

#define BOTH_KINDS(c, small, ...) NOTHROW int MPI_##c(__VA_ARGS__, Handle), MPI_I##small(__VA_ARGS__, Handle, Handle *);
#define EVENLY(void) void *, int, Handle
#define UNEVENLY(void) void *, const int *, const int *, Handle
BOTH_KINDS(Bcast, bcast, EVENLY(void), int)
BOTH_KINDS(Reduce, reduce, const void *, EVENLY(void), Handle, int)
BOTH_KINDS(Allreduce, allreduce, const void *, EVENLY(void), Handle)
BOTH_KINDS(Scan, scan, const void *, EVENLY(void), Handle)
BOTH_KINDS(Exscan, exscan, const void *, EVENLY(void), Handle)
BOTH_KINDS(Reduce_scatter_block, reduce_scatter_block, const void *, EVENLY(void), Handle)
BOTH_KINDS(Reduce_scatter, reduce_scatter, const void *, void *, const int *, Handle, Handle)
BOTH_KINDS(Gather, gather, EVENLY(const void), EVENLY(void), int)
BOTH_KINDS(Gatherv, gatherv, EVENLY(const void), UNEVENLY(void), int)
BOTH_KINDS(Scatter, scatter, EVENLY(const void), EVENLY(void), int)
BOTH_KINDS(Scatterv, scatterv, UNEVENLY(const void), EVENLY(void), int)
BOTH_KINDS(Allgather, allgather, EVENLY(const void), EVENLY(void))
BOTH_KINDS(Allgatherv, allgatherv, EVENLY(const void), UNEVENLY(void))
BOTH_KINDS(Alltoall, alltoall, EVENLY(const void), EVENLY(void))
BOTH_KINDS(Alltoallv, alltoallv, UNEVENLY(const void), UNEVENLY(void))

/* Calls a function that no derivative passes through, and that the analyses need not look into. */
#define OPAQUE(f, ...) ad_apply(f, 0, 0, __VA_ARGS__)
#define BYTES_OUT(p) AD_OUT((char *)(p), sizeof *(p))
#define WORDS_IN(p) AD_CONST((const long *)(p), sizeof *(p) / sizeof(long))
#define WORDS_OUT(p) AD_OUT((long *)(p), sizeof *(p) / sizeof(long))
#define REMOTE(flag, p, count) __AD_ARRAY(flag | __AD_REMOTE, p, count)
