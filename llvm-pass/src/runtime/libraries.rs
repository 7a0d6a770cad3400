//! The models of BLAS, LAPACK, FFTW and MPI, in `runtime/libraries`, by the symbols that they serve.

use super::{MODEL_PREFIX, link_respelt};
use crate::ir::{Function, Map, Module};
use std::sync::LazyLock;

struct Unit {
    name: &'static str,
    /// Its models and what they call, one a line.
    symbols: &'static str,
}

macro_rules! units {
    ($($name:literal)*) => {
        [$(Unit { name: $name, symbols: include_str!(concat!(env!("OUT_DIR"), "/", $name, ".names")) }),*]
    };
}

static UNITS: [Unit; 10] =
    units!("lapack_s" "lapack_d" "lapack_c" "lapack_z" "cblas_s" "cblas_d" "cblas_c" "cblas_z" "fftw_0" "fftw_1");
static MPICH: [Unit; 2] = units!("mpi_00" "mpi_01");
static OPEN_MPI: [Unit; 2] = units!("mpi_10" "mpi_11");

const MPI_STATE: &str = "__adcc_mpi_state_1";

type Index = Map<&'static str, &'static Unit>;

fn index(of_mpi: &'static [Unit]) -> Index {
    let models = |unit: &'static Unit| {
        unit.symbols.lines().filter_map(move |symbol| Some((symbol.strip_prefix(MODEL_PREFIX)?, unit)))
    };
    UNITS.iter().chain(of_mpi).flat_map(models).collect()
}

static WITH_MPICH: LazyLock<Index> = LazyLock::new(|| index(&MPICH));
static WITH_OPEN_MPI: LazyLock<Index> = LazyLock::new(|| index(&OPEN_MPI));

/// What a library puts around the names of BLAS and LAPACK, so that it can be linked beside another, as one with 64-bit
/// integers does.
#[derive(Clone, Copy)]
struct Spelling {
    prefix: &'static str,
    /// Of the names for C. Fortran's end in `_64_` with either.
    suffix: &'static str,
}

fn is_algebra(name: &str) -> bool {
    (name.ends_with('_') && !name.starts_with('_')) || name.starts_with("cblas_") || name.starts_with("LAPACKE_")
}

impl Spelling {
    /// That of a symbol with a model, and the routine's plain name.
    fn of(symbol: &str) -> Option<(Spelling, &str)> {
        let all =
            ["", "scipy_"].into_iter().flat_map(|prefix| ["", "64_", "_64"].map(|suffix| Spelling { prefix, suffix }));
        all.into_iter().find_map(|spelling| {
            let name = symbol.strip_prefix(spelling.prefix)?.strip_suffix(spelling.suffix)?;
            (WITH_MPICH.contains_key(name) && spelling.spell(name) == symbol).then_some((spelling, name))
        })
    }

    fn spell(self, name: &str) -> String {
        match self.suffix {
            _ if !is_algebra(name) => name.to_owned(),
            "_64" if name.ends_with('_') => format!("{}{name}64_", self.prefix),
            suffix => format!("{}{name}{suffix}", self.prefix),
        }
    }
}

pub fn has_model(symbol: &str) -> bool {
    Spelling::of(symbol).is_some()
}

/// The routines of BLAS and LAPACK that the model of one of them may call.
pub fn routines_behind(symbol: &str) -> Option<impl Iterator<Item = String>> {
    let (spelling, name) = Spelling::of(symbol).filter(|(_, name)| is_algebra(name))?;
    Some(WITH_MPICH[name].symbols.lines().filter(|it| is_algebra(it)).map(move |it| spelling.spell(it)))
}

pub fn model(module: Module, symbol: &str, is_open_mpi: bool) -> Option<Function> {
    let ((spelling, name), wanted) = (Spelling::of(symbol)?, format!("{MODEL_PREFIX}{symbol}"));
    if module.function(&wanted).is_none() {
        let unit = if is_open_mpi { &WITH_OPEN_MPI } else { &WITH_MPICH }.get(name)?;
        let respell = |own: &str| {
            let as_model = own.strip_prefix(MODEL_PREFIX).map(|name| format!("{MODEL_PREFIX}{}", spelling.spell(name)));
            Some(as_model.unwrap_or_else(|| spelling.spell(own))).filter(|new| new != own)
        };
        link_respelt(module, &[unit.name], respell);
    }
    module.function(&wanted)
}

/// Adds the routines of MPI that the models need to see called, if a derivative uses them. No request may be met afterwards.
pub fn hook_mpi(module: Module, is_open_mpi: bool) {
    if module.globals().iter().any(|global| global.name() == MPI_STATE && global.is_used()) {
        link_respelt(module, &[if is_open_mpi { "mpi_hooks_1" } else { "mpi_hooks_0" }], |_| None);
    }
}
