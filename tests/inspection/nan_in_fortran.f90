! With --ad-inspect=nan, the message has Fortran's names and lines.
! flags: --ad-inspect=nan
! run-error: nan_in_fortran.f90:10:.* becomes infinite at sqrt\(0\) = 0
module model
  implicit none
contains
  subroutine flow(depth, total)
    real(8), intent(in) :: depth(3)
    real(8), intent(out) :: total
    total = sum(sqrt(depth))
  end subroutine
end module

program main
  use ad
  use model
  implicit none
  real(8) :: depth(3) = [1, 0, 2], gradient(3) = 0, total, seed = 1
  call ad_reverse(flow, ad_wrt, depth, gradient, ad_wrt, total, seed)
end program
