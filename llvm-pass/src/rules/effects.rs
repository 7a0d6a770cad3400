//! What external functions do to memory. A function that is in no table here has no derivative.
//!
//! Functions that move reals or pointers about have a model in `runtime/models` instead.

use crate::ir::{Builder, Function, Op, Value, demangle, qualified_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocator {
    /// The argument that holds the size, and one that multiplies it.
    size: usize,
    count: Option<usize>,
    /// A request's own block, which may be gone before an outer request reverses.
    pub is_shadow: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Allocate(Allocator),
    /// Releases the block at argument 0.
    Free,
    /// `(to, from, bytes)`
    Copy,
    /// Overwrites the bytes at argument 0 with constants. This argument holds their count.
    Fill(usize),
    /// Returns the address in argument 0.
    Pass,
    /// Writes nothing that the program can read, and returns nothing that has a derivative.
    Inspect,
    /// May also write text or integers through its pointers.
    WriteText,
    /// May also write pointers to a library's own memory.
    WriteObject,
    /// Writes the reals that its format names; the argument that holds the format.
    Scan(usize),
    /// `(context, site, bytes)`: the tape of an inner request.
    Push,
    Pop,
    /// `(context, primal, shadow, bytes)`: an inner request makes a shadow reachable through its map.
    Bind,
    /// `(context)`: an inner request ends.
    Release,
}

impl Allocator {
    pub fn bytes(self, builder: &Builder, call: Value) -> Value {
        let size = call.operand(self.size);
        self.count.map_or(size, |count| builder.binary(Op::Mul, size, call.operand(count)))
    }

    pub fn zeroes(self, call: Value) -> bool {
        self.count.is_some() || call.callee().is_some_and(|callee| callee.name().contains("alloc_zeroed"))
    }

    /// Whether `realloc` accepts the block.
    pub fn is_malloc(self, call: Value) -> bool {
        call.callee().is_some_and(|callee| !callee.name().starts_with('_'))
    }

    pub fn constant_bytes(self, call: Value) -> Option<i64> {
        let count = self.count.map_or(Some(1), |count| call.operand(count).as_int())?;
        call.operand(self.size).as_int()?.checked_mul(count)
    }
}

pub(super) const fn allocate(size: usize, count: Option<usize>, is_shadow: bool) -> Effect {
    Effect::Allocate(Allocator { size, count, is_shadow })
}

/// Names separated by spaces. One that ends in `*` is a prefix. The first match holds.
const SYMBOLS: &[(Effect, &str)] = &[
    (
        Effect::WriteText,
        "omp_get_schedule* omp_get_place_proc_ids* omp_get_partition_place_nums* omp_get_affinity_format*",
    ),
    (allocate(0, None, false), "malloc valloc _Znwm* _Znam*"),
    (allocate(1, None, false), "aligned_alloc memalign"),
    (allocate(1, Some(0), false), "calloc"),
    (allocate(1, None, true), "__adcc_shadow_new"),
    (Effect::Free, "free _ZdlPv* _ZdaPv* __adcc_shadow_free"),
    (Effect::Copy, "llvm.memcpy.* llvm.memmove.*"),
    (Effect::Fill(2), "llvm.memset.*"),
    (Effect::Fill(1), "__adcc_forget"),
    (Effect::Pass, "llvm.threadlocal.address* llvm.launder.invariant.group* llvm.strip.invariant.group*"),
    (Effect::Push, "__adcc_push"),
    (Effect::Pop, "__adcc_pop"),
    (Effect::Bind, "__adcc_bind"),
    (Effect::Release, "__adcc_release"),
    (Effect::Scan(0), "scanf __isoc99_scanf __isoc23_scanf"),
    (Effect::Scan(1), "fscanf sscanf __isoc99_fscanf __isoc99_sscanf __isoc23_fscanf __isoc23_sscanf"),
    (
        Effect::Inspect,
        "__ad_checkpoint __adcc_replay_touch __adcc_stop* __adcc_rehears* __adcc_map_at __adcc_set_budget __adcc_owns __adcc_defer __adcc_hand_over __adcc_compare_* \
         __adcc_place_in_table __adcc_aside_met __adcc_storage_* __adcc_watch_*",
    ),
    (
        Effect::Inspect,
        "llvm.assume llvm.expect* llvm.dbg.* llvm.lifetime.* llvm.invariant.* llvm.experimental.noalias.scope.decl \
         llvm.stacksave* llvm.stackrestore* llvm.prefetch* llvm.trap llvm.ubsantrap llvm.debugtrap llvm.va_end* \
         llvm.objectsize* llvm.is.constant* llvm.is.fpclass* llvm.eh.typeid.for* llvm.fake.use llvm.sideeffect \
         llvm.lround* llvm.llround* llvm.lrint* llvm.llrint* llvm.fptosi.sat* llvm.fptoui.sat* llvm.instrprof.* \
         llvm.readcyclecounter llvm.frameaddress* llvm.returnaddress* llvm.get.rounding llvm.set.rounding \
         llvm.experimental.constrained.fcmp* llvm.experimental.constrained.fpto* llvm.experimental.constrained.sitofp* \
         llvm.experimental.constrained.uitofp* llvm.x86.rdtsc* llvm.x86.sse2.pause llvm.x86.avx.vzeroupper",
    ),
    (
        Effect::Inspect,
        "lround lroundf lroundl llround llroundf llroundl lrint lrintf lrintl llrint llrintf llrintl ilogb ilogbf \
         ilogbl nan nanf nanl isnan isnanf isnanl isinf isinff isinfl finite finitef finitel __isnan* __isinf* \
         __finite* __fpclassify* __signbit* __issignaling* abs labs llabs div ldiv lldiv \
         feclearexcept fetestexcept feraiseexcept fegetround fesetround",
    ),
    (
        Effect::Inspect,
        "printf fprintf dprintf vprintf vfprintf __printf_chk __fprintf_chk __vfprintf_chk puts fputs putchar putc \
         fputc fwrite write fflush perror fopen fopen64 fdopen fclose tmpfile open open64 close fseek fseeko ftell \
         ftello rewind feof ferror clearerr fileno fgetc getc getchar ungetc remove rename unlink access syslog \
         strlen strnlen strcmp strncmp strcasecmp strncasecmp memcmp bcmp strchr strrchr strstr strspn \
         strcspn strpbrk strdup strndup strerror atoi atol atoll atof toupper tolower isalpha isalnum isdigit \
         isspace isupper islower __ctype_* __errno_location getenv getpid sysconf sleep usleep sched_yield clock \
         difftime rand srand random srandom drand48 lrand48 mrand48 srand48 malloc_usable_size exit _exit _Exit \
         abort __assert_fail __stack_chk_fail atexit pthread_self omp_get_* __ubsan_* __asan_* __sanitizer_* \
         __cxa_allocate_exception __cxa_free_exception __cxa_throw __cxa_rethrow __cxa_begin_catch __cxa_end_catch \
         __cxa_get_exception_ptr __cxa_atexit __cxa_thread_atexit __cxa_bad_* __cxa_throw_* __cxa_pure_virtual \
         __cxa_call_unexpected __clang_call_terminate _ZSt9terminatev _ZSt11_Hash_bytes*",
    ),
    (
        Effect::WriteText,
        "sprintf snprintf vsprintf vsnprintf __sprintf_chk __snprintf_chk __vsnprintf_chk fgets strcpy stpcpy \
         strcat strncat __strcpy_chk __strncpy_chk __strcat_chk strtok strtod strtof strtold strtol strtoul strtoll \
         strtoull __isoc23_strto* time gettimeofday clock_gettime timespec_get nanosleep getrusage strftime \
         localtime gmtime rand_r erand48 nrand48 jrand48 pthread_mutex_* pthread_rwlock_* pthread_spin_* \
         __cxa_guard_*",
    ),
    (Effect::Inspect, "idamax_ isamax_ cblas_idamax cblas_isamax MPI_Wtime MPI_Abort mpi_wtime_ mpi_abort_"),
    (
        Effect::WriteText,
        "MPI_Get_count MPI_Cart_* MPI_Type_* MPI_Comm_dup MPI_Comm_split MPI_Comm_free MPI_Dims_create \
         mpi_get_count_ mpi_cart_* mpi_type_* mpi_comm_dup_ mpi_comm_split_ mpi_comm_free_ mpi_dims_create_",
    ),
];

/// The classes and functions of `std` that hold no reals. They count as external even where they have a body.
const CXX_OBJECTS: &str = "basic_string< basic_string_view< char_traits< allocator<char> to_string basic_ios ios_base \
    basic_ostream basic_istream basic_iostream ostream istream iostream basic_streambuf basic_stringbuf basic_filebuf \
    basic_ostringstream basic_istringstream basic_stringstream basic_ofstream basic_ifstream basic_fstream locale ctype< \
    __ostream_insert< endl< flush< getline< __throw_ __glibcxx_assert_fail exception:: bad_ logic_error runtime_error \
    domain_error invalid_argument length_error out_of_range range_error overflow_error underflow_error type_info \
    uncaught_exception __detail::_Prime_rehash_policy chrono::_V2 random_device:: _Sp_make_shared_tag::_S_eq";

/// A string may also be made of reals, or of the program's own type.
fn holds_characters(name: &str) -> bool {
    let element = ["basic_string<", "basic_string_view<", "char_traits<"].iter().find_map(|it| name.strip_prefix(it));
    element.is_none_or(|element| ["char", "wchar_t", "unsigned char"].iter().any(|it| element.starts_with(it)))
}

fn is_cxx_object_method(symbol: &str) -> bool {
    let qualified = qualified_name(symbol);
    let Some(name) = qualified.strip_prefix("std::") else { return false };
    let (name, whole) = (name.strip_prefix("__cxx11::").unwrap_or(name), demangle(symbol));
    let signature =
        whole.split_once(&qualified).map_or(name.to_owned(), |(_, parameters)| format!("{name}{parameters}"));
    let on_text = ["operator<<", "operator+", "operator=="].iter().any(|operator| name.starts_with(operator))
        && signature.contains("std::char_traits<char>")
        && !signature.contains("iterator");
    on_text || (CXX_OBJECTS.split(' ').any(|prefix| name.starts_with(prefix)) && holds_characters(name))
}

/// Whether a symbol is among names separated by spaces. One that ends in `*` is a prefix.
pub fn is_listed(symbol: &str, names: &str) -> bool {
    names.split(' ').any(|name| name.strip_suffix('*').map_or(name == symbol, |prefix| symbol.starts_with(prefix)))
}

pub fn effect_of(function: Function) -> Option<Effect> {
    let symbol = function.name();
    // A body under a C library's name is the user's own function. Placement new is one too.
    let is_ours = symbol.starts_with("__adcc_") || symbol == "__clang_call_terminate";
    let listed = (function.is_declaration() || is_ours)
        .then(|| SYMBOLS.iter().find(|(_, patterns)| is_listed(&symbol, patterns)))
        .flatten();
    match listed {
        Some(&(effect, _)) => Some(effect),
        None if symbol.starts_with("_R") => super::rust::effect_of(&symbol),
        None if (function.is_declaration() || is_ours)
            && let Some(effect) = super::openmp::effect_of(&symbol) =>
        {
            Some(effect)
        }
        None if symbol.starts_with("_Fortran") => super::fortran::effect_of(&symbol),
        None => (symbol.starts_with("_Z") && is_cxx_object_method(&symbol)).then_some(Effect::WriteObject),
    }
}
