//! The effects of the libraries of C, C++, Fortran and Rust, and of the runtimes.
//!
//! Names are separated by spaces, and one that ends in `*` is a prefix. A whole name wins, and else the longest prefix.
//! A C++ or Rust function goes by its demangled path, and counts as external even where it has a body.

use super::Effect::{Bind, Copy, Fill, Free, Inspect, Pass, Pop, Push, Release, Scan, WriteObject, WriteText};
use super::Extent::{Bytes, Counted, Elements, Items, Line, Nothing, Reference, Variable};
use super::Flow::{FromFile, Parses, Seeks, ToFile};
use super::Synchronisation::{self, Acquire, Barrier, Both};
use super::World::{AtExit, Draws, File, Guard, Input, Lock, Private, Runtime, Seeds, Stateful, Unit, Unknown};
use super::{Row, allocate, modelled, row};

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    // Memory.
    row(allocate(0, None, false), Private, "malloc valloc _Znwm* _Znam* __rustc::__rust_alloc __rustc::__rust_alloc_zeroed"),
    row(allocate(1, None, false), Private, "aligned_alloc memalign"),
    row(allocate(1, Some(0), false), Private, "calloc"),
    row(Free, Private, "free _ZdlPv* _ZdaPv* __rustc::__rust_dealloc"),
    row(Copy, Private, "llvm.memcpy.* llvm.memmove.*"),
    row(Fill(2), Private, "llvm.memset.*"),
    row(Pass, Private, "llvm.threadlocal.address* llvm.launder.invariant.group* llvm.strip.invariant.group*"),

    // adcc's runtime, as an outer request sees it.
    row(allocate(1, None, true), Runtime, "__adcc_shadow_new"),
    row(Free, Runtime, "__adcc_shadow_free"),
    row(Fill(1), Runtime, "__adcc_forget"),
    row(Push, Runtime, "__adcc_push"),
    row(Pop, Runtime, "__adcc_pop"),
    row(Bind, Runtime, "__adcc_bind"),
    row(Release, Runtime, "__adcc_release"),
    row(Inspect, Runtime, "__ad_checkpoint __ad_extent __ad_seeds_taken __adcc_replay_touch __adcc_stop* __adcc_rehears* __adcc_map_* \
        __adcc_set_budget __adcc_owns __adcc_defer __adcc_hand_over __adcc_compare_* __adcc_place_in_table \
        __adcc_mark_misaligned __adcc_marks_* __adcc_expect_* __adcc_aside_met __adcc_storage_* __adcc_watch_* __adcc_team_* __adcc_window_*"),

    // LLVM, and C without effects.
    row(Inspect, Private, "__adcc_tie_*"),
    row(Inspect, Private, "llvm.assume llvm.expect* llvm.dbg.* llvm.lifetime.* llvm.invariant.* \
        llvm.experimental.noalias.scope.decl llvm.stacksave* llvm.stackrestore* llvm.prefetch* llvm.trap \
        llvm.ubsantrap llvm.debugtrap llvm.va_end* llvm.objectsize* llvm.is.constant* llvm.is.fpclass* \
        llvm.eh.typeid.for* llvm.fake.use llvm.sideeffect llvm.lround* llvm.llround* llvm.lrint* llvm.llrint* \
        llvm.fptosi.sat* llvm.fptoui.sat* llvm.frameaddress* llvm.returnaddress* llvm.experimental.constrained.fcmp* \
        llvm.experimental.constrained.fpto* llvm.experimental.constrained.sitofp* \
        llvm.experimental.constrained.uitofp* llvm.x86.sse2.pause llvm.x86.avx.vzeroupper"),
    row(Inspect, Private, "lround lroundf lroundl llround llroundf llroundl lrint lrintf lrintl llrint llrintf llrintl \
        ilogb ilogbf ilogbl nan nanf nanl isnan isnanf isnanl isinf isinff isinfl finite finitef finitel __isnan* \
        __isinf* __finite* __fpclassify* __signbit* __issignaling* abs labs llabs div ldiv lldiv strlen strnlen strcmp \
        strncmp strcasecmp strncasecmp memcmp bcmp strchr strrchr strstr strspn strcspn strpbrk strerror atoi atol \
        atoll toupper tolower isalpha isalnum isdigit isspace isupper islower __ctype_* __errno_location getenv getpid \
        sysconf sched_yield difftime malloc_usable_size pthread_self _ZSt11_Hash_bytes*"),
    modelled(Private, "lgamma_r lgammaf_r lgammal_r").writes(Bytes(1, 4)),
    row(Inspect, Private, "atof").flows(Parses),
    row(Inspect, Unknown, "llvm.instrprof.* llvm.get.rounding llvm.set.rounding feclearexcept fetestexcept \
        feraiseexcept fegetround fesetround strdup strndup exit _exit _Exit abort __assert_fail __stack_chk_fail __chk_fail \
        __ubsan_* __asan_* __sanitizer_* MPI_Abort mpi_abort_"),

    // C's text.
    row(WriteText, Private, "sprintf vsprintf __sprintf_chk __vsprintf_chk strcpy stpcpy strcat strncat __strcpy_chk __stpcpy_chk \
        __strcat_chk __strncat_chk").writes(Variable(0)),
    row(WriteText, Private, "snprintf vsnprintf __snprintf_chk __vsnprintf_chk strftime").writes(Counted(0, 1)),
    row(WriteText, Private, "strtol strtoul strtoll strtoull __isoc23_strto* localtime gmtime nanosleep"),
    row(WriteText, Private, "strtod strtof strtold __isoc23_strtod __isoc23_strtof __isoc23_strtold").flows(Parses),
    row(Scan(1), Private, "sscanf __isoc99_sscanf __isoc23_sscanf"),
    modelled(Private, "strncpy"),
    row(WriteText, Stateful, "strtok"),

    // C's files.
    row(Inspect, File, "printf __printf_chk puts putchar fflush perror").prints(),
    row(Inspect, File, "fprintf dprintf __fprintf_chk __dprintf_chk fputs putc fputc fwrite").prints().flows(ToFile),
    row(Inspect, File, "vfprintf __vfprintf_chk write").flows(ToFile),
    row(Inspect, File, "fopen fopen64 fdopen open open64 rewind fseek fseeko").flows(Seeks),
    row(Inspect, File, "vprintf __vprintf_chk __syslog_chk fclose tmpfile close ftell ftello feof ferror clearerr fileno getchar ungetc \
        feof_unlocked ferror_unlocked remove rename unlink access syslog sleep usleep"),
    row(Inspect, File, "fgetc getc").flows(FromFile),
    row(Scan(0), Input, "scanf __isoc99_scanf __isoc23_scanf"),
    row(Scan(1), Input, "fscanf __isoc99_fscanf __isoc23_fscanf").flows(FromFile),
    row(WriteText, Input, "fgets").flows(FromFile).writes(Line(0, 1)),
    modelled(Input, "fread").flows(FromFile).writes(Items(0, 1, 2)),
    modelled(Input, "read").flows(FromFile).writes(Counted(1, 2)),

    // Generators and clocks.
    row(Inspect, Draws, "rand random drand48 lrand48 mrand48 clock omp_get_wtime* MPI_Wtime mpi_wtime_ \
        llvm.readcyclecounter llvm.x86.rdtsc* _FortranACpuTime _FortranASystemClockCount"),
    row(WriteText, Draws, "time").writes(Bytes(0, 8)),
    row(WriteText, Draws, "gettimeofday timespec_get").writes(Bytes(0, 16)),
    row(WriteText, Draws, "clock_gettime").writes(Bytes(1, 16)),
    row(WriteText, Draws, "getrusage").writes(Bytes(1, 144)),
    row(WriteObject, Draws, "std::chrono::_V2* std::random_device::_M_getval*").writes(Nothing),
    modelled(Draws, "_FortranARandomNumber").writes(Elements(0)),
    row(WriteText, Private, "rand_r").writes(Bytes(0, 4)),
    row(WriteText, Private, "erand48 nrand48 jrand48").writes(Bytes(0, 6)),
    row(Inspect, Seeds, "srand srandom srand48 _FortranARandomInit _FortranARandomSeedPut _FortranARandomSeedDefaultPut"),

    // C++.
    row(Inspect, AtExit, "atexit __cxa_atexit __cxa_thread_atexit"),
    row(Inspect, Unknown, "__cxa_allocate_exception __cxa_free_exception __cxa_throw __cxa_rethrow __cxa_begin_catch \
        __cxa_end_catch __cxa_get_exception_ptr __cxa_bad_* __cxa_throw_* __cxa_pure_virtual __cxa_call_unexpected \
        __clang_call_terminate _ZSt9terminatev"),
    modelled(Private, "__dynamic_cast").writes(Nothing),
    row(WriteText, Guard, "__cxa_guard_*").writes(Bytes(0, 8)).orders(Both),
    row(WriteObject, Private, "std::basic_string<* std::basic_string_view<* std::char_traits<* std::allocator<char>* \
        std::to_string* std::basic_ios* std::ios_base* std::basic_istream* std::basic_iostream* std::istream* \
        std::iostream* std::basic_streambuf* std::basic_stringbuf* std::basic_ostringstream* std::basic_istringstream* \
        std::basic_stringstream* std::locale* std::ctype<* \
        std::getline<* std::__throw_* std::__glibcxx_assert_fail* std::exception::* std::bad_* std::logic_error* \
        std::runtime_error* std::domain_error* std::invalid_argument* std::length_error* std::out_of_range* \
        std::range_error* std::overflow_error* std::underflow_error* std::type_info* std::uncaught_exception* \
        std::random_device::* std::_Sp_make_shared_tag::_S_eq* std::text_operator"),
    row(WriteObject, Private, "std::basic_ostream* std::ostream* std::text_output std::__ostream_insert<* std::endl<* \
        std::flush<*").prints(),
    row(WriteObject, Unknown, "std::basic_filebuf* std::basic_ofstream* std::basic_ifstream* std::basic_fstream* \
        std::complex_input"),
    row(WriteObject, Input, "std::stream_input").writes(Reference(1)),
    row(WriteObject, Input, "std::stream_test").writes(Nothing),
    row(WriteObject, Private, "std::__detail::_Prime_rehash_policy*").writes(Bytes(0, 16)),

    // Fortran's input and output.
    row(Inspect, Unit, "_FortranAioOutput* _FortranAioSetAdvance").prints(),
    row(WriteText, Unit, "_FortranAioBeginExternalListOutput _FortranAioBeginExternalFormattedOutput \
        _FortranAioBeginUnformattedOutput _FortranAioEndIoStatement").prints().writes(Nothing),
    row(Inspect, Unit, "_FortranAioCheckUnit* _FortranAioEnableHandlers _FortranAioSet* _FortranAioGetSize \
        _FortranAioGetIoLength _FortranAioGetAsynchronousId"),
    row(WriteText, Unit, "_FortranAioBegin*").writes(Nothing),
    row(WriteText, Unit, "_FortranAioInputInteger _FortranAioInputAscii").writes(Counted(1, 2)),
    row(WriteText, Unit, "_FortranAioInputLogical").writes(Bytes(1, 1)),
    row(WriteText, Unit, "_FortranAioGetNewUnit").writes(Counted(1, 2)),
    modelled(Unit, "_FortranAioInputReal32").writes(Bytes(1, 4)),
    modelled(Unit, "_FortranAioInputReal64 _FortranAioInputComplex32").writes(Bytes(1, 8)),
    modelled(Unit, "_FortranAioInputComplex64").writes(Bytes(1, 16)),
    modelled(Unit, "_FortranAioInputDescriptor").writes(Elements(1)),
    row(Inspect, File, "_FortranAFlush"),
    row(WriteText, Stateful, "_FortranAioBeginInternal* _FortranAioInputCharacter _FortranAioInquire* \
        _FortranAioGetIoMsg _FortranADateAndTime _FortranARandomSeed _FortranARandomSeedSize _FortranARandomSeedGet"),
    modelled(Stateful, "_FortranAio*"),

    // The rest of Fortran.
    modelled(Private, "_FortranA*"),
    row(Inspect, Private, "_FortranAAll _FortranAAny _FortranACount _FortranAParity _FortranAIAll1 _FortranAIAll2 \
        _FortranAIAll4 _FortranAIAll8 _FortranAIAny1 _FortranAIAny2 _FortranAIAny4 _FortranAIAny8 _FortranAIParity1 \
        _FortranAIParity2 _FortranAIParity4 _FortranAIParity8 _FortranASumInteger* _FortranAProductInteger* \
        _FortranAMaxvalInteger* _FortranAMinvalInteger* _FortranADotProductInteger* _FortranADotProductLogical \
        _FortranAModInteger* _FortranAModuloInteger* _FortranACeiling* _FortranAFloor* _FortranANint* \
        _FortranAExponent* _FortranASpacing* _FortranAIsNaN* _FortranAIsFinite* _FortranASelected* _FortranASize \
        _FortranASizeDim _FortranALboundDim _FortranAIsContiguousUpTo _FortranAIsAssumedSize _FortranAClassIs \
        _FortranASameTypeAs _FortranAExtendsTypeOf _FortranAPointerIsAssociated* _FortranACharacterCompareScalar* \
        _FortranALenTrim1 _FortranAIndex1 _FortranAScan1 _FortranAVerify1 _FortranASystemClock* _FortranAArgumentCount \
        _FortranAMapException _FortranASupport*"),
    row(Inspect, Unknown, "_FortranAfe* _FortranAStop* _FortranAPause* _FortranAExit _FortranAAbort _FortranAReportFatalUserError"),
    row(WriteText, Private, "_FortranALbound _FortranAUbound _FortranAShape _FortranAGetCommand* _FortranAGetEnvVariable \
        _FortranAAllocatableInitIntrinsicForAllocate _FortranAAllocatableInitCharacterForAllocate"),
    row(WriteObject, Private, "_FortranAMaxloc* _FortranAMinloc* _FortranAFindloc* _FortranAAllDim _FortranAAnyDim \
        _FortranACountDim _FortranAParityDim _FortranATrim _FortranARepeat _FortranAAdjustl _FortranAAdjustr \
        _FortranALenTrim _FortranAIndex _FortranAScan _FortranAVerify _FortranACharacterCompare _FortranACharacterMax \
        _FortranACharacterMin _FortranAMatmulInteger4Integer4 _FortranAMatmulInteger8Integer8 _FortranAMatmulLogical* \
        _FortranAPointerNullifyIntrinsic _FortranAPointerNullifyCharacter"),

    // Rust.
    row(Inspect, Private, "__rustc::__rust_no_alloc_shim_is_unstable_v2 std::process::id core::slice::memchr::* \
        core::unicode::* core::str::count::*"),
    row(Inspect, Unknown, "std::io::stdio::_print std::io::stdio::_eprint std::panicking::panic_count::* \
        std::panicking::catch_unwind::cleanup core::panicking::* __rustc::__rust_alloc_error_handler \
        alloc::alloc::handle_alloc_error alloc::raw_vec::handle_error alloc::raw_vec::capacity_overflow \
        core::option::unwrap_failed core::option::expect_failed core::result::unwrap_failed core::slice::index::slice_* \
        core::cell::panic_*"),
    row(WriteText, Unknown, "std::sys::sync::mutex::* std::sys::sync::rwlock::* std::sys::pal::unix::futex::* \
        std::time::* core::time::* std::sys::thread_local::destructors::* std::thread::functions::sleep \
        std::sys::random::*"),
    row(WriteObject, Unknown, "core::fmt::* alloc::fmt::* core::str::converts::* core::str::pattern::StrSearcher::new \
        core::num::dec2flt::* f32::from_str f64::from_str alloc::string::String::from_utf8_lossy std::io::stdio::* \
        std::io::error::* std::env::*"),

    // BLAS and FFTW, apart from their models.
    row(Inspect, Private, "idamax_* isamax_* icamax_* izamax_* cblas_idamax* cblas_isamax* cblas_icamax* cblas_izamax* \
        scipy_idamax_* scipy_isamax_* scipy_cblas_idamax* scipy_cblas_isamax* __adcc_library_* fftw_alignment_of \
        fftwf_alignment_of"),
    row(Pass, Private, "__adcc_library_marked*"),
    row(Free, Unknown, "fftw_destroy_plan fftwf_destroy_plan"),
    row(Inspect, Unknown, "fftw_cleanup* fftwf_cleanup* fftw_init_threads fftwf_init_threads fftw_plan_with_nthreads \
        fftwf_plan_with_nthreads"),

    // Threads and processes.
    row(WriteText, Lock, "pthread_mutex_* pthread_rwlock_* pthread_spin_*").orders(Both),
    row(Inspect, Runtime, "omp_get_* __kmpc_global_thread_num __kmpc_push_num_threads __kmpc_push_proc_bind \
        __kmpc_for_static_fini __kmpc_dispatch_init_* __kmpc_dispatch_deinit __kmpc_single __kmpc_end_single \
        __kmpc_master __kmpc_end_master __kmpc_masked __kmpc_end_masked __kmpc_threadprivate_cached \
        omp_set_num_threads* omp_set_dynamic* omp_set_schedule* omp_set_max_active_levels* omp_in_parallel*"),
    row(WriteText, Runtime, "omp_get_schedule* omp_get_place_proc_ids* omp_get_partition_place_nums* \
        omp_get_affinity_format* omp_init_* omp_destroy_*"),
    row(Inspect, Runtime, "__kmpc_barrier __adcc_barrier llvm.nvvm.bar.warp.sync __adcc_team_meet").orders(Barrier),
    row(Inspect, Runtime, "__kmpc_critical __kmpc_critical_with_hint __kmpc_ordered __adcc_lock_acquire").orders(Acquire),
    row(WriteText, Runtime, "omp_set_lock* omp_set_nest_lock* omp_test_*").orders(Acquire),
    row(Inspect, Runtime, "__kmpc_end_critical __kmpc_end_ordered __kmpc_dispatch_fini_* __adcc_lock_release")
        .orders(Synchronisation::Release),
    row(WriteText, Runtime, "omp_unset_*").orders(Synchronisation::Release),
    row(Inspect, Runtime, "__kmpc_flush __adcc_team_retrace").orders(Both),
    row(WriteText, Unknown, "MPI_Get_count MPI_Get_elements MPI_Cart_* MPI_Type_* MPI_Group_* MPI_Comm_dup \
        MPI_Comm_split* MPI_Comm_create MPI_Comm_create_group MPI_Comm_group MPI_Dims_create MPI_Probe MPI_Iprobe \
        MPI_Ibarrier MPI_Test_cancelled mpi_get_count_ mpi_get_elements_ mpi_cart_* mpi_type_* mpi_group_* \
        mpi_comm_dup_ mpi_comm_split* mpi_comm_create_ mpi_comm_create_group_ mpi_comm_group_ mpi_dims_create_ mpi_probe_ \
        mpi_iprobe_ mpi_ibarrier_ mpi_test_cancelled_"),
    modelled(Unknown, "MPI_Type_free mpi_type_free_"),
];
