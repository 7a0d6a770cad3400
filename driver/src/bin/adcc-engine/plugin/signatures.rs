//! Tells the engine how the procedures of a Fortran file take their arguments.
//!
//! In LLVM IR an address and a descriptor are both `ptr`, and a plugin cannot see flang's own IR. So a file that uses
//! the module `ad` goes through the front end a second time, which prints that IR.

use adcc_pass::FORTRAN_SIGNATURE;
use anyhow::{Context, Result, ensure};
use inkwell::attributes::AttributeLoc;
use inkwell::module::Module;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::process::{Command, Stdio};

/// The procedures of `ad` that need no interface of the user's.
const PLAIN: [&str; 6] = ["stop", "inactive", "accept_ties", "sparse_free", "pull_back", "release"];

fn front_end_output() -> Result<String> {
    let line = std::fs::read("/proc/self/cmdline").context("cannot read flang's command line")?;
    let mut words = line.strip_suffix(b"\0").unwrap_or(&line).split(|&byte| byte == 0).skip(1);
    let mut flang = Command::new(std::env::current_exe()?);
    while let Some(word) = words.next() {
        match word {
            b"-o" => _ = words.next(),
            b"-S" | b"-emit-obj" | b"-emit-llvm" | b"-emit-llvm-bc" => {}
            _ => _ = flang.arg(OsStr::from_bytes(word)),
        }
    }
    let run = flang.args(["-emit-hlfir", "-o", "-"]).stdin(Stdio::null()).output().context("cannot run flang")?;
    let text = String::from_utf8_lossy(&run.stdout).into_owned();
    ensure!(
        run.status.success() && text.contains("adcc_ad_"),
        "Fortran that uses the module ad must be compiled straight from a source file"
    );
    Ok(text)
}

/// The name and the parameters in a line such as `func.func @_QPf(%arg0: !fir.ref<f64>, ...) {`.
fn parse(line: &str) -> Option<(&str, Vec<&str>)> {
    let (name, list) = line.trim_start().strip_prefix("func.func ")?.split_once('@')?.1.split_once('(')?;
    let (mut depth, mut start, mut parameters) = (0, 0, Vec::new());
    for (at, character) in list.char_indices() {
        if depth == 0 && [',', ')'].contains(&character) {
            let parameter = list[start..at].trim();
            let ty =
                parameter.strip_prefix('%').and_then(|named| named.split_once(": ")).map_or(parameter, |(_, ty)| ty);
            parameters.extend((!ty.is_empty()).then_some(ty));
            start = at + 1;
            if character == ')' {
                break;
            }
        }
        let is_arrow = list[..at].ends_with('-');
        depth += i32::from("(<{".contains(character)) - i32::from(")>}".contains(character) && !is_arrow);
    }
    Some((name.trim_matches('"'), parameters))
}

pub fn note(module: &Module<'_>) -> Result<()> {
    let is_request = |name: &[u8]| {
        name.strip_prefix(b"adcc_ad_").is_some_and(|name| !PLAIN.iter().any(|plain| name.starts_with(plain.as_bytes())))
    };
    if !module.get_functions().any(|function| is_request(function.get_name().to_bytes())) {
        return Ok(());
    }
    for (name, parameters) in front_end_output()?.lines().filter_map(parse) {
        let symbols =
            name.strip_prefix("_QP").map_or(vec![name.to_owned()], |bare| vec![format!("{bare}_"), bare.into()]);
        if let Some(function) = symbols.iter().find_map(|symbol| module.get_function(symbol)) {
            let note = module.get_context().create_string_attribute(FORTRAN_SIGNATURE, &parameters.join("\n"));
            function.add_attribute(AttributeLoc::Function, note);
        }
    }
    Ok(())
}
