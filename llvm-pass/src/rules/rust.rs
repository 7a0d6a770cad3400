//! The names of Rust's allocator and standard library.

use super::effects::Row;
use crate::ir::{Value, demangle};

/// The functions of the global allocator, whose symbols vary with the compiler.
pub const ALLOCATE: &str = "__rustc::__rust_alloc";
pub const REALLOCATE: &str = "__rustc::__rust_realloc";
pub const FREE: &str = "__rustc::__rust_dealloc";

/// `(function, argument)`: a call that writes only what the request around it never reads. Under its second name that
/// request has met it, so any other sees a plain call.
pub const ASIDE: [&str; 2] = ["__adcc_aside", "__adcc_aside_met"];

pub fn make_plain_call(aside: Value) {
    let ty = aside.ty().function(&[aside.operand(1).ty()]);
    aside.supersede(aside.similar_call(ty, aside.operand(0), &[aside.operand(1)]));
}

/// A symbol's demangled name, if it is Rust's.
pub fn name_of(symbol: &str) -> Option<String> {
    symbol.starts_with("_R").then(|| demangle(symbol.split('.').next().unwrap_or(symbol)))
}

/// Splits `<Type<T> as Trait<U>>::method::<V>` into `Type::method` and `Trait`.
pub(super) fn path_and_trait(name: &str) -> (String, String) {
    let (mut plain, mut depth) = (String::new(), -i32::from(name.starts_with('<')));
    for character in name.replace("->", "").chars() {
        match character {
            '<' => depth += 1,
            '>' if depth == 0 => plain.push('>'),
            '>' => depth -= 1,
            _ if depth == 0 => plain.push(character),
            _ => {}
        }
    }
    let (owner, method) = plain.trim_end_matches("::").split_once('>').unwrap_or((plain.trim_end_matches("::"), ""));
    let (ty, of_trait) = owner.split_once(" as ").unwrap_or((owner, ""));
    (format!("{ty}{method}"), of_trait.to_owned())
}

/// Whether the engine wants the body of a function that the standard library holds compiled. The crates named here
/// make no calls of the operating system.
pub fn needs_rust_body(symbol: &str) -> bool {
    let Some(name) = name_of(symbol) else { return false };
    let (path, of_trait) = path_and_trait(&name);
    let is_plain = |path: &str| ["core::", "alloc::", "hashbrown::"].iter().any(|name| path.starts_with(name));
    let is_primitive = !path.trim_end_matches(|c: char| c != ':').trim_end_matches(':').contains("::");
    (is_plain(&path) || is_plain(&of_trait) || is_primitive && !path.starts_with("__rustc"))
        && !path.contains("panic")
        && Row::of_symbol(symbol).is_none()
}

#[cfg(test)]
mod tests {
    #[test]
    fn generic_arguments_leave_a_path() {
        let split = |name| <[String; 2]>::from(super::path_and_trait(name));
        assert_eq!(split("core::ptr::drop_in_place::<alloc::vec::Vec<f64>>"), ["core::ptr::drop_in_place", ""]);
        assert_eq!(split("<a::B<fn() -> <u8 as c::D>::E>>::new::<u8>"), ["a::B::new", ""]);
        assert_eq!(split("<&a::B<u8> as core::fmt::Debug>::fmt"), ["&a::B::fmt", "core::fmt::Debug"]);
    }
}
