//! Lowers Farfel to FORTRAN 77 with internal procedures, and ordinary requests.
//!
//! Each nested subprogram and each derivative block becomes an external subprogram, which takes the variables that it
//! shares with its hosts as further arguments. Where a nested subprogram is named, a small internal procedure supplies
//! those arguments, so it can be called and passed like any other.

mod blocks;
mod declarations;
mod lists;
mod output;
mod scopes;
mod source;
mod statement;
mod text;
mod units;

pub use source::Layout;

use std::fmt;
use std::path::Path;
use std::rc::Rc;

#[derive(Clone)]
struct Position {
    file: Rc<str>,
    line: usize,
    column: usize,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl Position {
    fn error<T>(&self, message: impl fmt::Display) -> Result<T> {
        Err(Error(format!("{self}: error: {message}")))
    }
}

/// A mistake in the source, in the form of a compiler's message.
#[derive(Debug)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

type Result<T> = std::result::Result<T, Error>;

/// Fixed-form Fortran, whose `#line` directives lead back to the source.
pub fn translate(path: &Path, contents: &[u8], layout: &Layout) -> Result<Vec<u8>> {
    let lines = source::read(path, contents, layout, 0)?;
    let statements = lines.into_iter().map(statement::Statement::parse).collect::<Result<_>>()?;
    let program = scopes::Program::new(units::arrange(statements)?)?;
    output::write(&program, layout.width)
}
