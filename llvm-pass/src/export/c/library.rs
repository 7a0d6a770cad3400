//! What an emitted file takes from the headers of C99, and from `helpers.h`.

use crate::ir::Real;

/// Each also with the suffixes `f` and `l`.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs fdim \
    floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan \
    nearbyint nextafter nexttoward pow remainder remquo rint round scalbln scalbn sin sinh sqrt tan tanh tgamma trunc";

const HEADERS: [(&str, &str); 3] = [
    (
        "stdio.h",
        "clearerr fclose feof ferror fflush fgetc fgetpos fgets fopen fprintf fputc fputs fread freopen fscanf fseek \
        fsetpos ftell fwrite getc getchar gets perror printf putc putchar puts remove rename rewind scanf setbuf setvbuf \
        snprintf sprintf sscanf stderr stdin stdout tmpfile tmpnam ungetc vfprintf vfscanf vprintf vscanf vsnprintf \
        vsprintf vsscanf",
    ),
    (
        "stdlib.h",
        "_Exit abort abs atexit atof atoi atol atoll bsearch calloc div exit free getenv labs ldiv llabs lldiv malloc \
        mblen mbstowcs mbtowc qsort rand realloc srand strtod strtof strtol strtold strtoll strtoul strtoull system \
        wcstombs wctomb",
    ),
    (
        "string.h",
        "memchr memcmp memcpy memmove memset strcat strchr strcmp strcoll strcpy strcspn strerror strlen strncat strncmp \
        strncpy strpbrk strrchr strspn strstr strtok strxfrm",
    ),
];

const KEYWORDS: &str = "alignas alignof asm auto bool break case char const constexpr continue default do double else enum \
    extern false float for goto if inline int linux long nullptr register restrict return short signed sizeof static \
    static_assert struct switch thread_local true typedef typeof union unix unsigned va_list void volatile while \
    aligned_alloc at_quick_exit quick_exit fpclassify isfinite isinf isnan isnormal signbit rest \
    add4 subtract4 multiply4 divide4 equal4 less4 at_most4 and4 or4 LANEWISE OPERATION \
    BUFSIZ EOF FILE INFINITY NAN NULL";

/// The library's parameters that take a function, with their types.
pub const CALLBACKS: [(&str, usize, &str); 3] = [
    ("qsort", 3, "int (*)(const void *, const void *)"),
    ("bsearch", 4, "int (*)(const void *, const void *)"),
    ("atexit", 0, "void (*)(void)"),
];

fn lists(words: &str, name: &str) -> bool {
    words.split(' ').any(|word| word == name)
}

pub fn header_of(name: &str) -> Option<&'static str> {
    let is_math = ["", "f", "l"].iter().filter_map(|suffix| name.strip_suffix(suffix)).any(|stem| lists(MATH, stem));
    is_math.then_some("math.h").or(HEADERS.iter().find(|(_, names)| lists(names, name)).map(|row| row.0))
}

/// The type in C, and the suffix of its functions.
pub fn spelling(format: Real) -> (&'static str, &'static str) {
    match format {
        Real::Single => ("float", "f"),
        Real::Double => ("double", ""),
        _ => ("long double", "l"),
    }
}

/// Each helper's name and text, in the order in which they must stand.
pub fn helpers() -> Vec<(String, String)> {
    let paragraphs =
        include_str!("helpers.h").split("\n\n").filter_map(|text| text.strip_prefix("// ")?.split_once('\n'));
    let expand = |(name, text): (&'static str, &'static str)| {
        let formats =
            [Real::Double, Real::Single, Real::Extended].into_iter().take(if name.contains('$') { 3 } else { 1 });
        formats.map(spelling).map(move |(ty, suffix)| {
            (name.replace("$S", suffix), text.trim_end().replace("$T", ty).replace("$S", suffix))
        })
    };
    paragraphs.flat_map(expand).collect()
}

/// Whether C or its headers may have a use for a name.
pub fn is_reserved(name: &str) -> bool {
    let is_like_macro = name.contains('_') && !name.bytes().any(|byte| byte.is_ascii_lowercase());
    is_like_macro
        || name.ends_with("_t") && name.len() > 3
        || name.starts_with("any_")
        || lists(KEYWORDS, name)
        || header_of(name).is_some()
}
