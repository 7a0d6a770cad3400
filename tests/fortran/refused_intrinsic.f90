! A call of flang's runtime that has no model is named as the user knows it.
! error: :12:5: error: Fortran's `erfc_scaled` has no derivative
! opt: -O0
! processor: x86_64
program main
  use ad
  real(10) :: x = 1, dx = 1
  call ad_reverse(f, ad_wrt, x, dx)
contains
  subroutine f(x)
    real(10) :: x
    x = erfc_scaled(x)
  end subroutine
end program
