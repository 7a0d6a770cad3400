! flang's own code for cshift makes untrue promises to LLVM, which then takes wrong elements or runs past the result.
! opt: -O1 -O2 -O3
program circular_shifts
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
  da = 1
  call ad_reverse(in_place, ad_wrt, a, da, n)
  if (any(a(1:5) /= [12, 40, 90, 168, 30])) error stop 'value in place'
  if (any(da(1:7) /= [12, 35, 44, 55, 32, 44, 25])) error stop 'gradient in place'
contains
  subroutine scale(a, b, n)
    real(8) :: a(9), b(9)
    integer :: n
    b(1:n) = b(1:n) * cshift(a(1:n), -1)**2
  end subroutine
  subroutine in_place(a, n)
    real(8) :: a(:)
    integer :: n
    a(1:n) = a(1:n) * cshift(a(3:n + 2) * a(2:n + 1), 1)
  end subroutine
end program
