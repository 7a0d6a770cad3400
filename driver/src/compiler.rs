//! Turns the user's command into clang's. Whatever adcc need not act on passes through untouched and in order.

use crate::options::{self, Inspect, Settings};
use crate::toolchain::{self, Language};
use crate::{cache, emit, enzyme, fortran, inspection, linker, process, response_file};
use anyhow::Result;
use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

pub fn run(language: Language, given: &[OsString]) -> Result<Infallible> {
    let words = response_file::expand(given)?;
    let settings = Settings::select(user_flags(&words).filter_map(OsStr::to_str));
    let own = settings.own_options().unwrap_or_else(|help_or_mistake| help_or_mistake.exit());
    if own.clears_cache {
        cache::compiled::clear();
        std::process::exit(0);
    } else if own.shows {
        inspection::show(words.iter().filter(|word| !word.to_str().is_some_and(options::is_own)).map(Path::new))?;
        std::process::exit(0);
    }

    let compiler = toolchain::find_compiler(language)?;
    let mut clang = Command::new(&compiler);
    clang.env(Settings::VARIABLE, settings.to_variable());
    clang.env(linker::REAL_LINKER_VARIABLE, toolchain::choose_linker(&compiler, &words));
    if words.iter().any(|word| ["-fgpu-rdc", "-fcuda-rdc", "--offload-link"].iter().any(|flag| word == flag)) {
        let mut folders =
            cache::link_to(&toolchain::find_engine()?, toolchain::DEVICE_LINKER)?.with_file_name("").into_os_string();
        std::env::var_os("COMPILER_PATH").inspect(|others| folders.extend([":".as_ref(), others.as_os_str()]));
        clang.env("COMPILER_PATH", folders).env(toolchain::RELOCATABLE_VARIABLE, "1");
    }

    let linker_flag = if language == Language::Fortran { fortran::LINKER_FLAG } else { toolchain::LINKER_PATH_FLAG };
    let is_dropped = |word: &str| {
        options::is_own(word)
            || word.starts_with(linker_flag)
            || (language == Language::Fortran && fortran::is_for_other_compilers(word))
    };
    let is_for_clang = |word: &&OsString| !word.to_str().is_some_and(is_dropped);
    // clang's internal tools, such as -cc1, must be named first and take none of its driver's flags.
    let is_internal_tool =
        words.first().is_some_and(|word| word.as_encoded_bytes().starts_with(b"-cc1") || word == "-fc1");
    let mut arguments =
        if is_internal_tool { Vec::new() } else { added_flags(language, &compiler, linker_flag, &words)? };
    // Unless it optimises, flang leaves array expressions to its own library.
    arguments.extend((language == Language::Fortran && own.emit.is_some()).then(|| "-O2".into()));
    // The module should see the user's names, which come from debug information.
    arguments.extend(own.xaif_module.is_some().then(|| "-g".into()));
    arguments.extend((own.inspect == Some(Inspect::Profile)).then(|| "-gline-tables-only".into()));
    arguments.extend(words.iter().filter(is_for_clang).cloned());
    let farfel = if language == Language::Fortran { fortran::sources::find(&arguments) } else { Vec::new() };
    if farfel.is_empty() && own.emit.is_none() {
        return process::become_command(clang, &arguments);
    }
    // These commands wait for the compiler, since there is more to do after it.
    let translations = fortran::sources::translate(&mut arguments, &farfel)?;
    let status = match own.emit {
        Some(target) => emit::run(clang, target, &arguments),
        None => process::wait_for(clang.args(arguments)),
    };
    drop(translations);
    std::process::exit(status?)
}

/// Leaves out the words that clang hands to other tools, where `-O1` means something else.
pub fn user_flags(words: &[OsString]) -> impl Iterator<Item = &OsStr> {
    let mut is_forwarded = false;
    words.iter().map(OsString::as_os_str).filter(move |word| {
        let forwards_next = *word == "-mllvm" || word.as_encoded_bytes().starts_with(b"-X");
        !std::mem::replace(&mut is_forwarded, forwards_next)
    })
}

/// Makes the compiler track lines and columns without `-g`, by a filter for remarks that nobody asked for.
/// `-Rpass` would do too, but then every pass builds its remarks, and one of the SLP vectoriser's crashes LLVM 22.
fn tracking_flags(language: Language, words: &[OsString]) -> Vec<OsString> {
    if words.iter().any(|word| word.as_encoded_bytes().starts_with(b"-foptimization-record-passes=")) {
        return Vec::new();
    }
    let forward = if language == Language::Fortran { "-Xflang" } else { "-Xclang" };
    [forward, "-opt-record-passes", forward, ".*"].map(OsString::from).into()
}

fn added_flags(language: Language, compiler: &Path, linker_flag: &str, words: &[OsString]) -> Result<Vec<OsString>> {
    let joined = |flag: &str, path: &Path| [flag.as_ref(), path.as_os_str()].into_iter().collect::<OsString>();
    let mut common = vec![
        "-D__ADCC__=1".into(),
        joined("-fpass-plugin=", &toolchain::find_engine()?),
        joined(linker_flag, &cache::link_to(&toolchain::this_command()?, cache::LINKER_NAME)?),
    ];
    common.extend(tracking_flags(language, words));
    if language == Language::Fortran {
        return Ok([fortran::added_flags(compiler, words)?, common].concat());
    }
    let before = vec!["--start-no-unused-arguments".into(), joined("-isystem", &cache::headers()?)];
    Ok([before, common, enzyme::flags(words).collect(), vec!["--end-no-unused-arguments".into()]].concat())
}
