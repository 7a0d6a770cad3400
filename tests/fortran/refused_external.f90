! The help speaks Fortran.
! error: refused_external\.f90:13:\d+: error: `opaque` has no derivative
! error: call ad_partial\(opaque, \.\.\.\).* call ad_inactive\(opaque\)
program refused
  use ad
  real(8) :: x = 1, dx = 1
  call ad_forward(f, ad_wrt, x, dx)
contains
  subroutine f(x)
    real(8) :: x
    external opaque
    x = 2 * x
    call opaque(x)
  end subroutine
end program
