//! Lists the members of a thin archive, which only names their files. The crate `object` cannot follow one into
//! another archive.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

pub const MAGIC: &[u8] = b"!<thin>\n";
const HEADER_BYTES: usize = 60;

pub struct Member<'a> {
    pub file: &'a Path,
    /// Where the member lies in that file, if that is an archive.
    pub offset: Option<u64>,
}

/// `None` if the archive is damaged.
pub fn members(archive: &[u8]) -> Option<Vec<Member<'_>>> {
    let (mut rest, mut names, mut members) = (archive.strip_prefix(MAGIC)?, &[][..], Vec::new());
    while !rest.is_empty() {
        let header = str::from_utf8(rest.split_off(..HEADER_BYTES)?).ok()?;
        let (name, size) = (header.get(..16)?.trim_end(), header.get(48..58)?.trim_end().parse::<usize>().ok()?);
        // Only the index and the table of names have their contents here.
        if ["/", "/SYM64/", "//"].contains(&name) {
            let contents = rest.split_off(..size.next_multiple_of(2).min(rest.len().max(size)))?;
            names = if name == "//" { contents } else { names };
            continue;
        }
        let mut numbers = name.strip_prefix('/')?.split([':', ' ', '/']).map(|number| number.parse::<u64>().ok());
        let line = names.get(numbers.next()?? as usize..)?.split(|&byte| byte == b'\n').next()?;
        let file = Path::new(OsStr::from_bytes(line.strip_suffix(b"/")?));
        members.push(Member { file, offset: numbers.next().flatten() });
    }
    Some(members)
}
