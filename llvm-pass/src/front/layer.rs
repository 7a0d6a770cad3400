//! Inlines the templates of `ad.hpp`, so that a typed request reads like one of `ad.h` written in its place.
//!
//! It then has the user's position, its markers are whole arguments, and a function that it is given is a constant.

use super::header::is_marker;
use super::origins::dissolve;
use crate::ir::{Function, Module, Passes, Set, Value};

/// How the symbols of `__ad::*`, `ad::*` and `enzyme::autodiff` start.
const PREFIXES: [&str; 3] = ["_ZN4__ad", "_ZN2ad", "_ZN6enzyme8autodiff"];

fn is_layer(function: Function) -> bool {
    let has_prefix = || PREFIXES.iter().any(|prefix| function.name().starts_with(prefix));
    function.has_attribute("alwaysinline") && !function.is_declaration() && has_prefix()
}

fn flatten(function: Function, passes: &Passes) {
    while let Some(call) = function.call_sites().into_iter().find(|call| call.callee().is_some_and(is_layer)) {
        if !call.callee().is_some_and(dissolve) {
            break;
        }
    }
    passes.run(function, "sroa");
}

pub(super) fn inline(module: Module) {
    let makes_request = |&function: &Function| {
        ["__ad_request", super::wide::REQUEST, super::offload::MARKER].iter().any(|name| is_marker(function, name))
    };
    let markers: Vec<Function> = module.functions().into_iter().filter(makes_request).collect();
    let (passes, mut kept) = (std::cell::LazyCell::new(Passes::default), Set::default());
    for marker in markers {
        let requesters = || marker.callers().into_iter().map(Value::function);
        while let Some(function) = requesters().find(|&function| is_layer(function) && !kept.contains(&function)) {
            flatten(function, &passes);
            kept.extend((!dissolve(function)).then_some(function));
        }
    }
}
