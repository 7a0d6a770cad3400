//! The well-known functions whose bodies lose slopes at special points or are assembly, and their formulas in `runtime/formulas/`.

use crate::ir::{Function, demangle};

/// A formula, and a demangled name that it serves. `$T` is a real type and `$I` any integer. `$M` is an Eigen matrix
/// that is stored by columns, and `$S` one of `$N` by `$N`.
#[rustfmt::skip]
const FUNCTIONS: &[(&str, &str)] = &[
    ("asinh", "<$T>::asinh"),
    ("acosh", "<$T>::acosh"),
    ("atanh", "<$T>::atanh"),
    ("square_root", "<num_complex::Complex<$T>>::sqrt"),
    ("cube_root", "<num_complex::Complex<$T>>::cbrt"),
    ("real_power", "<num_complex::Complex<$T>>::powf"),
    ("complex_power", "<num_complex::Complex<$T>>::powc"),
    ("faer_product", "private_gemm_x86::gemm"),
    ("small_product", "nano_gemm::planless::execute_$T"),
    ("large_product", "gemm::gemm::gemm::<$T>"),
    ("threaded_product", "gemm::gemm::gemm::<$T>"),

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
    ("sph_neumann", "$T std::__detail::__sph_neumann<$T>(unsigned int, $T)"),
    ("ellint_1", "$T std::__detail::__ellint_1<$T>($T, $T)"),
    ("ellint_2", "$T std::__detail::__ellint_2<$T>($T, $T)"),
    ("ellint_3", "$T std::__detail::__ellint_3<$T>($T, $T, $T)"),
    ("zeta", "$T std::__detail::__riemann_zeta<$T>($T)"),

    ("determinant", "Eigen::internal::determinant_impl<$S, $N>::run($S const&)"),
    ("eigenvectors", "Eigen::SelfAdjointEigenSolver<$S>& Eigen::SelfAdjointEigenSolver<$S>::compute<$S>(Eigen::EigenBase<$S> const&, int)"),
    ("angle_and_axis", "Eigen::AngleAxis<$T>& Eigen::AngleAxis<$T>::operator=<Eigen::Quaternion<$T, 0>>(Eigen::QuaternionBase<Eigen::Quaternion<$T, 0>> const&)"),
    ("reflection", "Eigen::MatrixBase<Eigen::Block<Eigen::Block<$M, $I, 1, true>, -1, 1, false>>::makeHouseholderInPlace($T&, $T&)"),
    ("reflection", "Eigen::MatrixBase<Eigen::Block<Eigen::Block<Eigen::Block<$M, -1, -1, false>, -1, 1, true>, -1, 1, false>>::makeHouseholderInPlace($T&, $T&)"),
];

/// Each type as C++ and Rust spell it, and as the formulas do.
const REALS: [(&str, &str); 5] =
    [("float", "float"), ("f32", "float"), ("double", "double"), ("f64", "double"), ("long double", "extended")];

pub struct Formula {
    pub name: &'static str,
    pub real: &'static str,
    /// `$N`, which the formula takes as its last argument. Eigen spells a dynamic size -1.
    pub size: Option<i64>,
}

/// What is left of `text` after a start that fits `pattern`.
fn after<'a>(text: &'a str, pattern: &str, real: &str, size: &mut Option<i64>) -> Option<&'a str> {
    let mut pieces = pattern.split('$');
    let start = text.strip_prefix(pieces.next()?)?;
    pieces.try_fold(start, |text, piece| {
        let rest = match &piece[..1] {
            "T" => text.strip_prefix(real)?,
            "S" => after(text, "Eigen::Matrix<$T, $N, $N, 0, $N, $N>", real, size)?,
            "M" => after(text, "Eigen::Matrix<$T, $I, $I, 0, $I, $I>", real, size)?,
            letter => {
                let (digits, rest) = text.split_at(text.find([',', '>'])?);
                let number = digits.parse().ok()?;
                (letter == "I" || *size.get_or_insert(number) == number).then_some(rest)?
            }
        };
        rest.strip_prefix(&piece[1..])
    })
}

impl Formula {
    /// Those for a function's name. Which of them serves depends on its parameters.
    pub fn all_for(function: Function) -> Vec<Formula> {
        let name = function.name();
        // Linking numbers the private copies of a function. Any other suffix marks something that was made from it.
        let (symbol, suffix) = name.split_once('.').unwrap_or((&name, ""));
        let text = suffix.chars().all(|it| it.is_ascii_digit() || it == '.').then(|| demangle(symbol));
        let fitting = FUNCTIONS.iter().filter_map(|&(name, pattern)| {
            REALS.into_iter().find_map(|(spelling, real)| {
                let mut size = None;
                after(text.as_ref()?, pattern, spelling, &mut size)?.is_empty().then_some(Formula { name, real, size })
            })
        });
        fitting.collect()
    }
}
