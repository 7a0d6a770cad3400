! Every numeric intrinsic has its slope, in both kinds. flang calls its runtime for other ones at each level.
! opt: -O0 -O1 "-O3 -march=native"
module sizes
  integer, parameter :: results = 420
end module

module narrow
  use sizes
  integer, parameter :: rk = 4
contains
  include 'every_intrinsic.inc'
end module

module wide
  use sizes
  integer, parameter :: rk = 8
contains
  include 'every_intrinsic.inc'
end module

program check
  use narrow, only: narrow_slopes => slopes
  use wide
  implicit none
  real(8), parameter :: point(6) = [0.375d0, -0.6d0, 0.83d0, 0.3d0, -1.2d0, 0.55d0], h = 2d-4
  real(8) :: direction(6) = [0.5d0, 0.3d0, -0.4d0, 0.9d0, 0.7d0, -0.2d0], weights(results), want(results), dy(results), gradient(6)
  integer :: i, failures = 0

  weights = [(sin(1d0 * i * i), i = 1, results)]
  want = (8 * (moved(h) - moved(-h)) - moved(2 * h) + moved(-2 * h)) / (12 * h)
  call slopes(point, direction, weights, dy, gradient)
  call compare(1d-6)
  call narrow_slopes(point, direction, weights, dy, gradient)
  call compare(2d-5)
  if (failures > 0) error stop 1
contains
  function moved(step) result(y)
    real(8) :: step, y(results)
    call f(point + step * direction, y)
  end function

  subroutine compare(tolerance)
    real(8) :: tolerance
    do i = 1, results
      if (abs(dy(i) - want(i)) <= tolerance * (1 + abs(want(i)))) cycle
      print *, 'result', i, ': got', dy(i), ', want', want(i)
      failures = failures + 1
    end do
    if (abs(dot_product(gradient, direction) - dot_product(weights, want)) <= 10 * tolerance * norm2(want)) return
    print *, 'reverse: got', dot_product(gradient, direction), ', want', dot_product(weights, want)
    failures = failures + 1
  end subroutine
end program
