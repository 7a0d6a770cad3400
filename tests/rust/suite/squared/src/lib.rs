//! A procedural macro, which is built through adrustc like everything else.

use proc_macro::TokenStream;

#[proc_macro]
pub fn squared(expression: TokenStream) -> TokenStream {
    format!("({expression}) * ({expression})").parse().expect("it is an expression")
}
