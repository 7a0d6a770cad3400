// What benches/gradients/harness.c calls. The kernel defines `Input`, `variable_count` and `objective`.

#[unsafe(no_mangle)]
unsafe extern "C" fn primal(input: &Input, x: *const f64) -> f64 {
    objective(input, unsafe { std::slice::from_raw_parts(x, variable_count(input)) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn by_tool(input: &Input, x: *const f64, dx: *mut f64) -> f64 {
    let count = variable_count(input);
    let (x, dx) = unsafe { (std::slice::from_raw_parts(x, count), std::slice::from_raw_parts_mut(dx, count)) };
    ad::reverse(|x| objective(input, x), x, dx)
}
