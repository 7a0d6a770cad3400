/* All of the runtime that depends on the processor. */
#pragma once
#include <fenv.h>
#include <setjmp.h>
#include <stdint.h>
#include <unistd.h>

/* The `float_state` is the flags and the traps of the unit that computes with `float` and `double`. It is read and set
 * far faster than a whole `fenv_t`. `hush_valgrind(1)` holds that tool's reports back, and -1 lets them go on. */

#if defined __x86_64__
enum { ADDRESS_BITS = 47, LONG_DOUBLE_BYTES = 10 };
#define LONG_DOUBLE_IN_LLVM x86_fp80
#define SYSTEM_PAGE 4096ul

enum { NO_TRAPS = 0x1f80 };
static inline uint64_t float_state(void) { return __builtin_ia32_stmxcsr(); }
static inline void set_float_state(uint64_t state) { __builtin_ia32_ldmxcsr(state); }
static inline uint64_t without_traps(uint64_t state) { return state | NO_TRAPS; }

#define READ_STACK_POINTER "mov %%rsp, %0"

typedef void *way_out[5];
#define MARK_WAY_OUT __builtin_setjmp
#define TAKE_WAY_OUT __builtin_longjmp

static inline void hush_valgrind(long change) {
  long request[6] = {0x1801, change}, answer = 0;
  __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi; xchgq %%rbx, %%rbx"
                   : "+d"(answer) : "a"(request) : "cc", "memory");
}

#elif defined __aarch64__
enum { ADDRESS_BITS = 48, LONG_DOUBLE_BYTES = 16 };
#define LONG_DOUBLE_IN_LLVM fp128
#define SYSTEM_PAGE ((unsigned long)getpagesize())

static inline uint64_t float_state(void) { return __builtin_arm_rsr64("fpcr") << 32 | __builtin_arm_rsr64("fpsr"); }
static inline void set_float_state(uint64_t state) {
  if (__builtin_arm_rsr64("fpcr") != state >> 32) __builtin_arm_wsr64("fpcr", state >> 32);
  __builtin_arm_wsr64("fpsr", (uint32_t)state);
}
static inline uint64_t without_traps(uint64_t state) { return state & ~((uint64_t)FE_ALL_EXCEPT << 40); }

#define READ_STACK_POINTER "mov %0, sp"

typedef jmp_buf way_out;
#define MARK_WAY_OUT _setjmp
#define TAKE_WAY_OUT _longjmp

static inline void hush_valgrind(long change) {
  long request[6] = {0x1801, change};
  __asm__ volatile("mov x4, %0; ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61; orr x10, x10, x10"
                   : : "r"(request) : "x3", "x4", "cc", "memory");
}
#endif
