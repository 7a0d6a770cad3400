! flang's own code for cshift by a negative amount runs past the end of its result.
! opt: -O1 -O2 -O3
program shift_backwards
  use ad
  implicit none
  real(8) :: a(9), b(9), da(9), db(9)
  integer :: i, n
  n = 5 + command_argument_count()
  a = [(i, i = 1, 9)]
  b = 1
  call scale(a, b, n)
  if (any(b(1:5) /= [25, 1, 4, 9, 16])) error stop 'value'
  b = 1
  da = 0
  db = [(10**i, i = 1, 9)]
  call ad_reverse(scale, ad_wrt, a, da, ad_wrt, b, db, n)
  if (any(da /= [200, 4000, 60000, 800000, 100, 0, 0, 0, 0])) error stop 'gradient'
contains
  subroutine scale(a, b, n)
    real(8) :: a(9), b(9)
    integer :: n
    b(1:n) = b(1:n) * cshift(a(1:n), -1)**2
  end subroutine
end program
