! Rules, solvers, split mode and the checker in Fortran: assumed and explicit shapes, sections, and scalars by
! reference that change before the reverse sweep.
module model
  use ad
  implicit none
contains
  ! y = a x**power, elementwise. Only the rules know a derivative.
  subroutine raise(power, a, x, y, slopes)
    integer, intent(in) :: power
    real(8), intent(in) :: a, x(:)
    real(8), intent(out) :: y(:), slopes(:)
    y = a * x**power
    slopes = a * power * x**(power - 1)
  end subroutine

  subroutine raise_forward(power, a, da, x, dx, y, dy, slopes)
    integer, intent(in) :: power
    real(8), intent(in) :: a, da, x(:), dx(:)
    real(8), intent(out) :: y(:), dy(:), slopes(:)
    call raise(power, a, x, y, slopes)
    dy = slopes * dx + x**power * da
  end subroutine

  subroutine raise_reverse(power, a, da, x, dx, y, dy, slopes)
    integer, intent(in) :: power
    real(8), intent(in) :: a, x(:), y(:), dy(:), slopes(*)
    real(8), intent(inout) :: dx(:)
    real(8), intent(inout), optional :: da
    dx = dx + slopes(1:size(x)) * dy
    if (present(da)) da = da + sum(x**power * dy)
  end subroutine

  subroutine library(power, a, x, y)
    integer, intent(in) :: power
    real(8), intent(in) :: a, x(:)
    real(8), intent(out) :: y(:)
    y = ad_stop(a * x**power)
  end subroutine

  subroutine library_rule(power, a, x, y)
    integer, intent(in) :: power
    real(8), intent(in) :: a, x(:)
    real(8), intent(out) :: y(:)
    real(8) :: slopes(size(x))
    call ad_apply(raise, raise_forward, raise_reverse, power, ad_in, a, ad_in, x, ad_out, y, ad_saved, slopes)
  end subroutine

  subroutine step(n, p, u, next)
    integer, intent(in) :: n
    real(8), intent(in) :: p(n), u(:)
    real(8), intent(out) :: next(:)
    next = p + 0.3d0 * cos(u(n:1:-1))
  end subroutine

  subroutine settle(n, p, u)
    integer, intent(in) :: n
    real(8), intent(in) :: p(n)
    real(8), intent(inout) :: u(:)
    real(8) :: next(n)
    integer :: k
    do k = 1, 50
      call step(n, ad_stop(p), u, next)
      u = next
    end do
  end subroutine

  subroutine f(x, y)
    real(8), intent(in) :: x(3)
    real(8), intent(out) :: y(2)
    real(8) :: w(4), a
    integer :: power
    call ad_rule(library, library_rule)
    w = [x, 1d0]
    do power = 2, 3
      a = x(1) * power
      call library(power, a, w(1:3:2), w(2:4:2))
      w(1) = w(4)
    end do
    y = 0
    call ad_at_fixed_point(settle, step, 2, ad_in, w(2:3), ad_inout, y)
  end subroutine
end module

program main
  use model
  implicit none
  real(8) :: x(3) = [0.5d0, 0.7d0, -0.9d0], y(2), jacobian(2, 3), error
  real(8), target :: dx(3), dy(2)
  type(ad_pullback) :: pullback
  integer :: row

  call ad_check(error, f, ad_in, x, ad_out, y)
  ! Differences see through ad_stop, and so judge the rules.
  if (error /= 0) error stop 'check'
  call ad_jacobian(jacobian, f, ad_in, x, ad_out, y)
  if (minval(abs(jacobian(:, 3))) < 1d-3) error stop 'trivial'
  call ad_record(pullback, f, ad_wrt, x, dx, ad_wrt, y, dy)
  x = 0
  do row = 1, 2
    dx = 0
    dy(:) = merge(1, 0, [1, 2] == row)
    call ad_pull_back(pullback)
    if (any(abs(dx - jacobian(row, :)) > 1d-12)) error stop 'pull back'
  end do
  call ad_release(pullback)
end program
