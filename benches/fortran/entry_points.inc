! What benches/gradients/harness.c calls. The kernel defines `input`, `variable_count` and `objective`.
real(8) function primal(in, x) bind(c)
  type(input), intent(in) :: in
  real(8), intent(in) :: x(*)
  call objective(in, x, primal)
end function

real(8) function by_tool(in, x, dx) bind(c)
  use ad
  type(input), intent(in) :: in
  real(8), intent(in) :: x(variable_count(in))
  real(8) :: dx(variable_count(in)), seed
  seed = 1
  call ad_reverse(objective, in, ad_wrt, x, dx, ad_wrt, by_tool, seed)
end function
