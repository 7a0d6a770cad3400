/* Sees communicators and persistent requests being made, anywhere in the program.
 *
 * A duplicate takes all the ranks of a communicator, and a derivative may not involve them all. So it is made at once.
 * Each hook has both names of its routine, since Fortran's bindings and profilers call the second. */
#define _GNU_SOURCE
#pragma clang diagnostic ignored "-Wunused-function"
#include "../../runtime.h"
#include <dlfcn.h>

/* The hooks have the names of routines that `abi.h` declares, so they go by others here. */
#define SPELT(symbol, parameters, arguments, before, ...)                                     \
  __attribute__((weak)) int hook_##symbol parameters __asm__(#symbol);                        \
  int hook_##symbol parameters {                                                              \
    static _Atomic(void *) next;                                                              \
    if (!next && !(next = dlsym(RTLD_NEXT, #symbol))) fail("MPI must be a shared library");   \
    before;                                                                                   \
    int code = ((int(*) parameters)(void *)next)arguments;                                    \
    if (!code) __VA_ARGS__;                                                                   \
    return code;                                                                              \
  }
#define HOOK(name, ...) SPELT(MPI_##name, __VA_ARGS__) SPELT(PMPI_##name, __VA_ARGS__)

#include "channels.h"
#include "entries.h"

static void open_early(Handle comm) {
  if (comm != COMM_NULL && !__adcc_mpi_is_duplicating_1 && !getenv("ADCC_MPI_LAZY")) channel_of(comm);
}

static void note(Handle request, struct plan plan) {
  LOCKED;
  note_persistent(request, plan);
}

static void drop(Handle request) {
  LOCKED;
  forget(request);
}

HOOK(Init, (int *count, char ***words), (count, words), , open_early(WORLD))
HOOK(Init_thread, (int *count, char ***words, int asked, int *given), (count, words, asked, given), , open_early(WORLD))

/* Every argument before the new communicator fits a word. */
#define WORDS_1(type) type a
#define WORDS_2(type) WORDS_1(type), type b
#define WORDS_3(type) WORDS_2(type), type c
#define WORDS_4(type) WORDS_3(type), type d
#define WORDS_5(type) WORDS_4(type), type e
#define WORDS_8(type) WORDS_5(type), type f, type g, type h
#define WORDS_9(type) WORDS_8(type), type i
#define MAKER(name, count) HOOK(name, (WORDS_##count(long), Handle *made), (WORDS_##count(), made), , open_early(*made))

MAKER(Comm_dup, 1)
MAKER(Comm_dup_with_info, 2)
MAKER(Comm_create, 2)
MAKER(Comm_create_group, 3)
MAKER(Comm_split, 3)
MAKER(Comm_split_type, 4)
MAKER(Cart_create, 5)
MAKER(Cart_sub, 2)
MAKER(Graph_create, 5)
MAKER(Dist_graph_create, 8)
MAKER(Dist_graph_create_adjacent, 9)
MAKER(Intercomm_create, 5)
MAKER(Intercomm_merge, 2)

#define PERSISTENT(name, way)                                                                     \
  HOOK(name, (long start, int count, Handle type, int peer, int tag, Handle comm, Handle *made), \
       (start, count, type, peer, tag, comm, made), , note(*made, (struct plan){way, start, count, type, peer, tag, comm}))

PERSISTENT(Recv_init, RECEIVE)
PERSISTENT(Send_init, SEND)
PERSISTENT(Rsend_init, SEND)
PERSISTENT(Ssend_init, SEND_SYNCHRONOUSLY)
PERSISTENT(Bsend_init, SEND_BUFFERED)
HOOK(Request_free, (Handle *request), (request), drop(*request), (void)0)
