! Checks both modes of `f(x, y)` against differences. A case defines `f` in the module `model`, and includes this.
program check
  use ad
  use model, only: f
  implicit none
  integer, parameter :: n = 6
  real(8), parameter :: point(n) = [0.7d0, 1.3d0, -0.4d0, 2.1d0, 0.9d0, -1.6d0], h = 1d-4
  real(8) :: x(n), dx(n), gradient(n), y, dy, plain
  integer :: k, failures = 0

  x = point
  call f(x, plain)
  x = point
  gradient = 0
  dy = 1
  call ad_reverse(f, ad_wrt, x, gradient, ad_wrt, y, dy)
  call expect('value', y, plain, 1d-13)
  do k = 1, n
    call expect('reverse', gradient(k), (8 * difference(k, h) - difference(k, 2 * h)) / (12 * h), 1d-8)
    x = point
    dx = 0
    dx(k) = 1
    call ad_forward(f, ad_wrt, x, dx, ad_wrt, y, dy)
    call expect('forward', dy, gradient(k), 1d-12)
  end do
  if (failures > 0 .or. all(gradient == 0)) error stop 1

contains

  real(8) function difference(k, step)
    integer, intent(in) :: k
    real(8), intent(in) :: step
    real(8) :: moved(n), up, down
    moved = point
    moved(k) = point(k) + step
    call f(moved, up)
    moved = point
    moved(k) = point(k) - step
    call f(moved, down)
    difference = up - down
  end function

  subroutine expect(what, got, want, tolerance)
    character(*), intent(in) :: what
    real(8), intent(in) :: got, want, tolerance
    if (abs(got - want) <= tolerance * (1 + abs(want))) return
    print *, what, ': got', got, ', want ', want
    failures = failures + 1
  end subroutine
end program
