//! The well-known functions whose bodies lose slopes at special points, and their formulas in `runtime/formulas/`.

use crate::ir::{Function, Map, demangle};
use std::sync::LazyLock;

/// A formula, and a demangled name that it serves. `$T` is a real type, and `$M` an Eigen matrix of `$N` by `$N`.
#[rustfmt::skip]
const FUNCTIONS: &[(&str, &str)] = &[
    ("asinh", "<$T>::asinh"),
    ("acosh", "<$T>::acosh"),
    ("atanh", "<$T>::atanh"),
    ("square_root", "<num_complex::Complex<$T>>::sqrt"),
    ("cube_root", "<num_complex::Complex<$T>>::cbrt"),
    ("real_power", "<num_complex::Complex<$T>>::powf"),
    ("complex_power", "<num_complex::Complex<$T>>::powc"),

    ("lerp", "$T std::__lerp<$T>($T, $T, $T)"),
    ("hypot3", "$T std::__hypot3<$T>($T, $T, $T)"),
    ("power_by_reference", "std::complex<$T> std::pow<$T>(std::complex<$T> const&, $T const&)"),
    ("legendre", "$T std::__detail::__poly_legendre_p<$T>(unsigned int, $T)"),
    ("assoc_legendre", "$T std::__detail::__assoc_legendre_p<$T>(unsigned int, unsigned int, $T, $T)"),
    ("sph_legendre", "$T std::__detail::__sph_legendre<$T>(unsigned int, unsigned int, $T)"),
    ("laguerre", "$T std::__detail::__poly_laguerre<unsigned int, $T>(unsigned int, unsigned int, $T)"),
    ("bessel_j", "$T std::__detail::__cyl_bessel_j<$T>($T, $T)"),
    ("bessel_i", "$T std::__detail::__cyl_bessel_i<$T>($T, $T)"),
    ("bessel_y", "$T std::__detail::__cyl_neumann_n<$T>($T, $T)"),
    ("bessel_k", "$T std::__detail::__cyl_bessel_k<$T>($T, $T)"),
    ("sph_bessel", "$T std::__detail::__sph_bessel<$T>(unsigned int, $T)"),
    ("ellint_1", "$T std::__detail::__ellint_1<$T>($T, $T)"),
    ("ellint_2", "$T std::__detail::__ellint_2<$T>($T, $T)"),
    ("ellint_3", "$T std::__detail::__ellint_3<$T>($T, $T, $T)"),
    ("zeta", "$T std::__detail::__riemann_zeta<$T>($T)"),

    ("determinant", "Eigen::internal::determinant_impl<$M, $N>::run($M const&)"),
    ("eigenvectors", "Eigen::SelfAdjointEigenSolver<$M>& Eigen::SelfAdjointEigenSolver<$M>::compute<$M>(Eigen::EigenBase<$M> const&, int)"),
];

/// Each type as C++ and Rust spell it, and as the formulas do.
const REALS: [(&str, &str); 5] =
    [("float", "float"), ("f32", "float"), ("double", "double"), ("f64", "double"), ("long double", "extended")];
/// -1 is Eigen's `Dynamic`. The largest is `LARGEST_FIXED` in `eigen.h`.
const SIZES: [i64; 8] = [-1, 2, 3, 4, 5, 6, 7, 8];

pub struct Formula {
    pub name: &'static str,
    pub real: &'static str,
    /// `$N`, which the formula takes as its last argument.
    pub size: Option<i64>,
}

fn index() -> Map<String, Formula> {
    let mut index = Map::default();
    for &(name, pattern) in FUNCTIONS {
        let pattern = pattern.replace("$M", "Eigen::Matrix<$T, $N, $N, 0, $N, $N>");
        for ((spelling, real), size) in REALS.into_iter().flat_map(|real| SIZES.map(|size| (real, size))) {
            let function = pattern.replace("$T", spelling).replace("$N", &size.to_string());
            index.insert(function, Formula { name, real, size: pattern.contains("$N").then_some(size) });
        }
    }
    index
}

impl Formula {
    pub fn of(function: Function) -> Option<&'static Formula> {
        static INDEX: LazyLock<Map<String, Formula>> = LazyLock::new(index);
        let name = function.name();
        // Linking numbers the private copies of a function. Any other suffix marks something that was made from it.
        let (symbol, suffix) = name.split_once('.').unwrap_or((&name, ""));
        INDEX.get(&demangle(symbol)).filter(|_| suffix.chars().all(|it| it.is_ascii_digit() || it == '.'))
    }
}
