//! adcc's own options, and how a file's settings travel from the command line to the plugin and on to the link.

use adcc_pass::{Inspection, Planning, Stage};
use anyhow::{Context, Result};
use clap::{ArgAction, Parser, ValueEnum};

const OWN_PREFIX: &str = "--ad-";

/// The flags of clang's that also apply to derivatives made at link time. The rest are recorded in the bitcode.
const BACK_END_PREFIXES: &[&str] = &[
    "-O",
    "-fno-sanitize=",
    "-fno-slp-vectorize",
    "-fno-unroll-loops",
    "-fno-vectorize",
    "-fsanitize=",
    "-fslp-vectorize",
    "-funroll-loops",
    "-fveclib=",
    "-fvectorize",
];

/// A drop-in for clang that differentiates programs. Every option not listed here goes to clang.
#[derive(Parser)]
#[command(name = "adcc", version, override_usage = "adcc|adcxx|adfc [OPTIONS] [CLANG OPTIONS] FILE...")]
#[command(no_binary_name = true, args_override_self = true, disable_help_flag = true, disable_version_flag = true)]
pub struct OwnOptions {
    /// How the reverse sweep gets the values that it reads
    #[arg(long = "ad-plan", value_enum, default_value_t, require_equals = true)]
    plan: PlanName,

    /// Bound the tape of each reverse request, for example to 64M, by running its time loop again from checkpoints
    #[arg(long = "ad-memory", value_name = "SIZE", value_parser = parse_size, require_equals = true)]
    memory: Option<u64>,

    /// Do not multiply the slopes of a block together before they meet a derivative
    #[arg(long = "ad-no-preaccumulation")]
    skips_preaccumulation: bool,

    /// Differentiate each function on its own, as in a program too large to inline
    #[arg(long = "ad-no-inlining")]
    skips_inlining: bool,

    /// Keep all derivatives of unmarked memory by address, as in a program too tangled to analyse closely
    #[arg(long = "ad-coarse")]
    merges_objects: bool,

    /// Keep the derivatives of unmarked memory in pages, which is slower and needs little address space
    #[arg(long = "ad-paged")]
    is_paged: bool,

    /// At a tie whose true slope cannot be found, use that of the side taken in place of stopping
    #[arg(long = "ad-accept-ties")]
    accepts_ties: bool,

    /// Differentiate the routines of BLAS and LAPACK that adcc compiled from their source, and not by their rules
    #[arg(long = "ad-lapack-source")]
    pub prefers_source: bool,

    /// Say, by source line, what each reverse request stores and recomputes, and how it reverses each loop
    #[arg(long = "ad-report")]
    pub report: bool,

    /// Print the LLVM IR that each stage of the engine leaves
    #[arg(long = "ad-print-stages")]
    prints_stages: bool,

    /// Build derivatives that look into themselves while they run
    #[arg(long = "ad-inspect", value_enum, value_name = "WHAT", require_equals = true, conflicts_with = "emit")]
    pub inspect: Option<Inspect>,

    /// Print the tables for the files that a run of such a build has left, and do nothing else
    #[arg(long = "ad-show")]
    pub shows: bool,

    /// Write the derivatives in this form, in place of an object or a program
    #[arg(long = "ad-emit", value_enum, value_name = "FORM", require_equals = true)]
    pub emit: Option<Emit>,

    /// Pipe the functions under each request, as XAIF, through this shell command, and compile what it prints
    #[arg(long = "ad-xaif-module", value_name = "COMMAND", value_parser = parse_command, require_equals = true)]
    pub xaif_module: Option<String>,

    /// Give the XAIF module these functions only, and leave the rest to the built-in engine
    #[arg(long = "ad-xaif-function", value_name = "NAME,...", value_delimiter = ',', require_equals = true)]
    #[arg(requires = "xaif_module")]
    pub xaif_functions: Vec<String>,

    /// The AMD GPU that offloaded kernels are compiled for
    #[arg(long = "ad-amdgpu", value_name = "PROCESSOR", default_value = "gfx90a", value_parser = parse_processor)]
    #[arg(require_equals = true)]
    pub amdgpu: String,

    /// Read functions from this object or archive without linking it, since a shared library exports all that it defines
    #[arg(long = "ad-bodies", value_name = "FILE", require_equals = true)]
    pub bodies: Vec<std::path::PathBuf>,

    /// Delete the compiled derivatives that links have kept, and do nothing else
    #[arg(long = "ad-clear-cache")]
    pub clears_cache: bool,

    /// Print this help
    #[arg(long = "ad-help", action = ArgAction::HelpLong)]
    help: (),

    /// Print adcc's version
    #[arg(long = "ad-version", action = ArgAction::Version)]
    version: (),
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum PlanName {
    /// Weigh storing against recomputing
    #[default]
    Auto,
    /// Store every value: slow, and the reference that other plans must agree with
    StoreAll,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Inspect {
    /// Stop with the operation whose derivative became NaN or infinite, if that reaches a result
    Nan,
    /// Measure the time and the tape by function and line
    Profile,
    /// Estimate the rounding error of each reverse request's result, by line
    Rounding,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Emit {
    /// C99 source, for any compiler and for people
    C,
    /// The functions under each request, in the XML Abstract Interface Form
    Xaif,
    /// The functions' parameters, as JSON for the Python package
    Signatures,
    /// The offloaded kernels, as PTX for NVIDIA's driver
    Ptx,
    /// The offloaded kernels, as a code object for HIP
    Amdgpu,
    /// The offloaded kernels, as SPIR-V for OpenCL
    Spirv,
}

impl Emit {
    /// Whether the form is written from all the files of a command, in place of the link.
    pub fn joins_files(self) -> bool {
        matches!(self, Self::C | Self::Xaif | Self::Signatures)
    }

    /// What the compiler gets after the user's own flags.
    pub fn compiler_flags(self) -> &'static [&'static str] {
        match self {
            // Names and declared types come from debug information.
            Self::C | Self::Xaif | Self::Signatures => &["-g"],
            Self::Ptx | Self::Amdgpu | Self::Spirv => &[],
        }
    }
}

fn parse_command(text: &str) -> Result<String, &'static str> {
    (!text.trim().is_empty() && !text.contains('\n')).then(|| text.to_owned()).ok_or("expected a command of one line")
}

fn parse_processor(text: &str) -> Result<String, &'static str> {
    let is_version =
        |digits: &str| (3..=4).contains(&digits.len()) && digits.chars().all(|digit| digit.is_ascii_hexdigit());
    text.strip_prefix("gfx")
        .is_some_and(is_version)
        .then(|| text.to_owned())
        .ok_or("expected a name such as gfx90a or gfx1100")
}

pub fn parse_size(text: &str) -> Result<u64, &'static str> {
    let upper = text.to_ascii_uppercase();
    let unit = [("K", 10), ("M", 20), ("G", 30), ("T", 40), ("", 0)].into_iter().find_map(|(suffix, bits)| {
        upper.trim_end_matches(['B', 'I']).strip_suffix(suffix)?.parse::<u64>().ok()?.checked_mul(1 << bits)
    });
    unit.filter(|&bytes| bytes > 0).ok_or("expected a positive whole number, with K, M, G or T for powers of 1024")
}

impl OwnOptions {
    pub fn for_engine(&self, stage: Stage) -> adcc_pass::Options {
        let inspection = self.inspect.map(|inspect| match inspect {
            Inspect::Nan => Inspection::Nan,
            Inspect::Profile => Inspection::Profile,
            Inspect::Rounding => Inspection::Rounding,
        });
        let plan = match self.plan {
            // These two follow each operation, so none may be merged with another.
            _ if matches!(inspection, Some(Inspection::Nan | Inspection::Rounding)) => Planning::StoreAll,
            PlanName::Auto => Planning::Auto,
            PlanName::StoreAll => Planning::StoreAll,
        };
        adcc_pass::Options {
            plan,
            stage,
            skips_preaccumulation: self.skips_preaccumulation,
            skips_inlining: self.skips_inlining,
            merges_objects: self.merges_objects,
            is_paged: self.is_paged,
            accepts_ties: self.accepts_ties,
            is_debug_build: false,
            report: self.report,
            prints_stages: self.prints_stages,
            inspection,
            memory: self.memory,
        }
    }
}

pub fn is_own(word: &str) -> bool {
    word.starts_with(OWN_PREFIX)
}

fn is_back_end(word: &str) -> bool {
    BACK_END_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
}

/// The words of a command line that shape its derivatives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Settings(Vec<String>);

impl Settings {
    /// Carries the settings through clang to the plugin.
    pub const VARIABLE: &str = "ADCC_SETTINGS";

    pub fn select<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        Self(words.into_iter().filter(|word| is_own(word) || is_back_end(word)).map(str::to_owned).collect())
    }

    pub fn from_environment() -> Self {
        Self::select(std::env::var(Self::VARIABLE).unwrap_or_default().lines())
    }

    pub fn to_variable(&self) -> String {
        self.0.join("\n")
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn back_end_flags(&self) -> impl Iterator<Item = &str> {
        self.words().filter(|word| is_back_end(word))
    }

    pub fn own_options(&self) -> Result<OwnOptions, clap::Error> {
        OwnOptions::try_parse_from(self.words().filter(|word| is_own(word)))
    }

    pub fn for_engine(&self, stage: Stage) -> Result<adcc_pass::Options> {
        let own = self.own_options().context("the file was compiled with an option that this adcc lacks")?;
        let level = self.words().filter(|word| word.starts_with("-O")).last();
        let is_debug_build = own.emit.is_none() && level.is_none_or(|level| level == "-O0");
        Ok(adcc_pass::Options { is_debug_build, ..own.for_engine(stage) })
    }
}
