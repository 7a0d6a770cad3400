! A shadow's shape may only be known at run time.
! run-error: :9:3: error: argument 0 of `f` and its shadow differ in type, shape or allocation
! opt: -O2
program main
  use ad
  real, allocatable :: x(:), dx(:)
  x = [1, 2, 3]
  dx = [0, 0]
  call ad_reverse(f, ad_wrt, x, dx)
contains
  subroutine f(x)
    real :: x(:)
    x = x**2
  end subroutine
end program
