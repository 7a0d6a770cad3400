//! Run-time errors as values.

use std::ffi::{CStr, c_char, c_void};
use std::fmt;

/// An error that would have stopped the program, such as a tie that hides a slope. It prints as the usual message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0.trim_end())
    }
}

impl std::error::Error for Error {}

unsafe extern "C-unwind" {
    fn ad_try(body: extern "C-unwind" fn(*mut c_void), data: *mut c_void) -> *const c_char;
}

extern "C-unwind" fn call(data: *mut c_void) {
    unsafe { (*data.cast::<&mut dyn FnMut()>())() }
}

/// Runs `f`, and returns an error of one of its requests in place of stopping.
///
/// After a tie, `f` runs to its end and its result is dropped. Other errors leave it at once, and run no destructors.
///
/// ```
/// let step = |x: f64| if x == 0.0 { 1.0 } else { x };
/// assert_eq!(ad::attempt(|| ad::derivative(step)(2.0)), Ok(1.0));
/// assert!(ad::attempt(|| ad::derivative(step)(0.0)).unwrap_err().to_string().contains("tie"));
/// ```
pub fn attempt<T>(f: impl FnOnce() -> T) -> Result<T, Error> {
    let (mut f, mut result) = (Some(f), None);
    let mut body: &mut dyn FnMut() = &mut || result = f.take().map(|f| f());
    let message = unsafe { ad_try(call, (&raw mut body).cast()) };
    let error = || Error(unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned());
    result.filter(|_| message.is_null()).ok_or_else(error)
}
