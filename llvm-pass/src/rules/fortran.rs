//! The part of flang's runtime that moves no reals, and the names that users know all of it by.
//!
//! The rest has models in `runtime/models`.

use super::Effect;

const PREFIX: &str = "_FortranA";

/// As in `effects.rs`, without the prefix.
const SYMBOLS: &[(Effect, &str)] = &[
    (
        Effect::Inspect,
        "ioOutput* ioCheckUnit* ioEnableHandlers ioSet* ioGetSize ioGetIoLength ioGetAsynchronousId \
         All Any Count Parity IAll1 IAll2 IAll4 IAll8 IAny1 IAny2 IAny4 IAny8 IParity1 IParity2 IParity4 IParity8 \
         SumInteger* ProductInteger* MaxvalInteger* MinvalInteger* DotProductInteger* DotProductLogical ModInteger* \
         ModuloInteger* Ceiling* Floor* Nint* Exponent* Spacing* IsNaN* IsFinite* Selected* Size SizeDim LboundDim \
         IsContiguousUpTo IsAssumedSize ClassIs SameTypeAs ExtendsTypeOf PointerIsAssociated* CharacterCompareScalar* \
         LenTrim1 Index1 Scan1 Verify1 CpuTime SystemClock* ArgumentCount RandomInit RandomSeedPut \
         RandomSeedDefaultPut MapException Support* Stop* Pause* Exit Abort ReportFatalUserError Flush",
    ),
    (
        Effect::WriteText,
        "ioBegin* ioEndIoStatement ioInputInteger ioInputLogical ioInputAscii ioInputCharacter ioInquire* ioGetIoMsg \
         ioGetNewUnit Lbound Ubound Shape DateAndTime GetCommand* GetEnvVariable RandomSeed RandomSeedSize \
         RandomSeedGet AllocatableInitIntrinsicForAllocate AllocatableInitCharacterForAllocate",
    ),
    (
        Effect::WriteObject,
        "Maxloc* Minloc* Findloc* AllDim AnyDim CountDim ParityDim Trim Repeat Adjustl Adjustr LenTrim Index Scan \
         Verify CharacterCompare CharacterMax CharacterMin MatmulInteger4Integer4 MatmulInteger8Integer8 \
         MatmulLogical* PointerNullifyIntrinsic PointerNullifyCharacter",
    ),
];

pub const REAL_INPUT: &[&str] = &[
    "_FortranAioInputDescriptor",
    "_FortranAioInputReal32",
    "_FortranAioInputReal64",
    "_FortranAioInputComplex32",
    "_FortranAioInputComplex64",
];
pub const REAL_OUTPUT: &[&str] = &[
    "_FortranAioOutputDescriptor",
    "_FortranAioOutputReal32",
    "_FortranAioOutputReal64",
    "_FortranAioOutputComplex32",
    "_FortranAioOutputComplex64",
];

/// Whether code can get back to what it wrote: by moving in a file or reopening it, or through a character variable.
pub fn may_revisit_output(calls_any: impl Fn(&[&str]) -> bool) -> bool {
    let calls = |names: &str| names.split(' ').any(|name| calls_any(&[&format!("{PREFIX}io{name}")]));
    let is_internal = |way: &str| {
        ["List", "Formatted", "ArrayList", "ArrayFormatted"]
            .iter()
            .any(|form| calls(&format!("BeginInternal{form}{way}")))
    };
    calls("BeginRewind BeginBackspace BeginClose SetRec SetPos") || (is_internal("Output") && is_internal("Input"))
}

pub fn effect_of(symbol: &str) -> Option<Effect> {
    let name = symbol.strip_prefix(PREFIX)?;
    let matches = |pattern: &str| pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix));
    SYMBOLS.iter().find(|(_, patterns)| patterns.split(' ').any(matches)).map(|&(effect, _)| effect)
}

/// The intrinsic or statement behind a function of the runtime: `erfc_scaled` for `_FortranAErfcScaled8`.
pub fn intrinsic_behind(symbol: &str) -> Option<String> {
    let name = symbol.strip_prefix(PREFIX)?;
    let name = name.strip_prefix("Cpp").unwrap_or(name).replace("ioInput", "Read");
    let is_suffix = |at: usize| ["Real", "Complex", "Integer", "Dim", "_"].iter().any(|it| name[at..].starts_with(it));
    let stem = &name[..(1..name.len()).find(|&at| is_suffix(at)).unwrap_or(name.len())];
    let stem = if stem.starts_with("Norm2") { "Norm2" } else { stem.trim_end_matches(|c: char| c.is_ascii_digit()) };
    let spell =
        |(at, c): (usize, char)| (at > 0 && c.is_uppercase()).then_some('_').into_iter().chain(c.to_lowercase());
    Some(stem.char_indices().flat_map(spell).collect())
}

/// The name that the source gives a procedure or a variable: `step` for `_QMoceanPstep` or `step_`.
pub fn source_name(symbol: &str) -> Option<&str> {
    match symbol.strip_prefix("_Q") {
        Some(path) => path.rsplit(|c: char| c.is_ascii_uppercase()).next(),
        None => symbol.strip_suffix('_').filter(|name| !name.starts_with('_') && !name.ends_with('_')),
    }
}
