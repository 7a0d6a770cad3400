// A shared library that names its program interpreter can also be run.
#if defined(__x86_64__)
#define INTERPRETER "/lib64/ld-linux-x86-64.so.2"
#elif defined(__aarch64__)
#define INTERPRETER "/lib/ld-linux-aarch64.so.1"
#else
#error "adcc runs on x86-64 and AArch64 Linux"
#endif

__attribute__((used, retain, section(".interp"))) static const char interpreter[] = INTERPRETER;
