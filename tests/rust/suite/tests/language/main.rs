//! One program holds all these cases, since each link compiles all the code that it reaches.

mod collections;
mod control;
mod interface;
mod rules;
mod sign_masks;

const X: [f64; 4] = [0.7, -1.3, 2.1, 0.4];
