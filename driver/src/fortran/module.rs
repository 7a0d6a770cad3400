//! The Fortran module `ad`. It holds interfaces only: the engine replaces each call, so there is nothing to link.

use crate::cache;
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The words that may follow the procedure in `ad_forward` and `ad_reverse`.
const MOST_WORDS: usize = 64;
/// A procedure can be one of this many first words. Each position takes a specific interface of its own.
const PROCEDURE_POSITIONS: usize = 6;

fn sweep(mode: &str, procedure_at: usize) -> String {
    let declaration = |position| match position == procedure_at {
        true => format!("procedure() :: a{position}\n"),
        false => format!("class(*), optional :: a{position}(..)\n"),
    };
    let names: String = (1..=MOST_WORDS).map(|position| format!(", &\na{position}")).collect();
    let declarations: String = (1..=MOST_WORDS).map(declaration).collect();
    format!("subroutine adcc_ad_{mode}_{procedure_at}(f{names})\nprocedure() :: f\n{declarations}end subroutine\n")
}

fn numbered(name: &str, last: &str) -> String {
    let specific = |kind| {
        format!(
            "subroutine adcc_ad_{name}_{kind}(f, argument, d)\nprocedure() :: f\ninteger({kind}), value :: argument\n\
             {last} :: d\nend subroutine\n"
        )
    };
    [4, 8].map(specific).concat()
}

fn source() -> String {
    let sweeps = |mode| (0..=PROCEDURE_POSITIONS).map(|position| sweep(mode, position)).collect();
    let stop = |kind| {
        format!("elemental real({kind}) function adcc_ad_stop_{kind}(x)\nreal({kind}), value :: x\nend function\n")
    };
    let generics: [(&str, String); _] = [
        ("forward", sweeps("forward")),
        ("reverse", sweeps("reverse")),
        ("differentiate", numbered("differentiate", "procedure(), pointer, intent(out)")),
        ("partial", numbered("partial", "procedure()")),
        ("inactive", "subroutine adcc_ad_inactive(f)\nprocedure() :: f\nend subroutine\n".to_owned()),
        ("stop", [4, 8].map(stop).concat()),
    ];
    let generics = generics
        .map(|(name, specifics)| format!("public :: ad_{name}\ninterface ad_{name}\n{specifics}end interface\n"));
    format!(
        "module ad\nprivate\n\
         integer(4), public, protected, bind(c, name='__ad_mark_argument') :: ad_wrt\n\
         integer(4), public, protected, bind(c, name='__ad_mark_global') :: ad_wrt_global\n\
         {}end module\n",
        generics.concat()
    )
}

/// The folder that holds `ad.mod`, which flang writes on first use.
pub fn folder(flang: &Path) -> Result<PathBuf> {
    let source = source();
    let folder = cache::folder_for("fortran", &source)?;
    if !folder.join("ad.mod").exists() {
        let scratch = tempfile::tempdir_in(&folder)?;
        std::fs::write(scratch.path().join("ad.f90"), source)?;
        let run = Command::new(flang).args(["-fsyntax-only", "ad.f90"]).current_dir(&scratch).output();
        let run = run.with_context(|| format!("cannot run {}", flang.display()))?;
        ensure!(run.status.success(), "flang cannot compile the module ad:\n{}", String::from_utf8_lossy(&run.stderr));
        cache::write_atomically(&folder.join("ad.mod"), &std::fs::read(scratch.path().join("ad.mod"))?)?;
    }
    Ok(folder)
}
