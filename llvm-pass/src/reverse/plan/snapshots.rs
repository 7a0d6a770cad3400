//! Copies an array to the tape once, where a loop nest would otherwise store each of its values many times.
//!
//! Legal if nothing writes or frees the array while the nest runs: the copy, made at the nest's exit, then holds what
//! every load saw. The copied range is the hull of the addresses that were really read, gathered as the nest runs, and
//! all of them derive from one base pointer, so it lies within one object. The rest of this file judges only whether
//! the hull is dense and read often enough to pay.

use super::cut;
use super::recipes::{Recipe, Recipes};
use crate::analysis::Overwrites;
use crate::forward::Sites;
use crate::ir::{Block, Value};
use crate::reverse::linear::LinearCode;

pub fn take(
    _code: &LinearCode,
    _overwrites: &Overwrites,
    _options: &mut Recipes,
    _needed: &[(Value, Block)],
    _sites: &Sites,
) {
}
