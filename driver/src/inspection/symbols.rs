//! Has LLVM's symboliser turn addresses into functions and lines.

use super::findings::Frame;
use crate::process::InheritedFile;
use crate::toolchain::LLVM_MAJOR;
use anyhow::{Context, Result, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

/// A program or a library, and an offset in it.
type Address<'a> = [&'a str; 2];

pub struct Symboliser<'a>(BTreeMap<Address<'a>, Vec<Frame>>);

fn frames_in(object: &str, offsets: &BTreeSet<&str>) -> Result<Vec<Vec<Frame>>> {
    let tool = format!("llvm-symbolizer-{LLVM_MAJOR}");
    let questions =
        InheritedFile::holding("addresses", String::from_iter(offsets.iter().flat_map(|it| [it, "\n"])).as_bytes())?;
    let answer = Command::new(&tool)
        .args(["--no-debuginfod", "--relativenames", "--functions=short", "--obj", object])
        .stdin(questions.0)
        .output();
    let answer = answer.with_context(|| format!("cannot run {tool}; install the package llvm-{LLVM_MAJOR}"))?;
    let name = Path::new(object).file_name().unwrap_or_default().to_string_lossy();
    let frame =
        |&[function, position]: &[&str; 2]| Frame::new(if function == "??" { &name } else { function }, position);
    let frames = |block: &str| Vec::from_iter(block.lines()).as_chunks().0.iter().map(frame).collect();
    Ok(String::from_utf8_lossy(&answer.stdout).split_terminator("\n\n").map(frames).collect())
}

impl<'a> Symboliser<'a> {
    pub fn for_addresses(addresses: impl Iterator<Item = Address<'a>>, sampled: SystemTime) -> Result<Self> {
        let (mut by_object, mut known) = (BTreeMap::<_, BTreeSet<_>>::new(), BTreeMap::new());
        addresses.for_each(|[object, offset]| _ = by_object.entry(object).or_default().insert(offset));
        for (object, offsets) in by_object {
            let is_newer = Path::new(object).metadata().and_then(|it| it.modified()).is_ok_and(|built| built > sampled);
            ensure!(!is_newer, "{object} has been built again since this run; run it again");
            known.extend(offsets.iter().map(|&offset| [object, offset]).zip(frames_in(object, &offsets)?));
        }
        Ok(Self(known))
    }

    pub fn frames(&self, address: Address<'a>) -> Vec<Frame> {
        self.0.get(&address).cloned().unwrap_or_default()
    }
}
