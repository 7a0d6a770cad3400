! The Thomas algorithm. Every system here is diagonally dominant, so it needs no pivoting.
module tridiagonal
  use constants, only: wp
  implicit none
  private
  public :: solve_column, factorise, solve_slab

contains

  ! One column. `x` holds the right-hand side on entry.
  pure subroutine solve_column(n, lower, diagonal, upper, x)
    integer, intent(in) :: n
    real(wp), intent(in) :: lower(n), diagonal(n), upper(n)
    real(wp), intent(inout) :: x(n)
    real(wp) :: ratio(n), inverse_pivot
    integer :: k

    inverse_pivot = 1.0_wp/diagonal(1)
    ratio(1) = upper(1)*inverse_pivot
    x(1) = x(1)*inverse_pivot
    do k = 2, n
      inverse_pivot = 1.0_wp/(diagonal(k) - lower(k)*ratio(k - 1))
      ratio(k) = upper(k)*inverse_pivot
      x(k) = (x(k) - lower(k)*x(k - 1))*inverse_pivot
    end do
    do k = n - 1, 1, -1
      x(k) = x(k) - ratio(k)*x(k + 1)
    end do
  end subroutine solve_column

  ! For a matrix that many columns share.
  pure subroutine factorise(lower, diagonal, upper, inverse_pivot, ratio)
    real(wp), intent(in) :: lower(:), diagonal(:), upper(:)
    real(wp), intent(out) :: inverse_pivot(:), ratio(:)
    integer :: k

    inverse_pivot(1) = 1.0_wp/diagonal(1)
    ratio(1) = upper(1)*inverse_pivot(1)
    do k = 2, size(diagonal)
      inverse_pivot(k) = 1.0_wp/(diagonal(k) - lower(k)*ratio(k - 1))
      ratio(k) = upper(k)*inverse_pivot(k)
    end do
  end subroutine factorise

  ! A row of columns at once, so that the inner loop vectorises.
  pure subroutine solve_slab(lower, inverse_pivot, ratio, x)
    real(wp), intent(in) :: lower(:), inverse_pivot(:), ratio(:)
    real(wp), intent(inout) :: x(:,:)
    integer :: k

    x(:, 1) = x(:, 1)*inverse_pivot(1)
    do k = 2, size(x, 2)
      x(:, k) = (x(:, k) - lower(k)*x(:, k - 1))*inverse_pivot(k)
    end do
    do k = size(x, 2) - 1, 1, -1
      x(:, k) = x(:, k) - ratio(k)*x(:, k + 1)
    end do
  end subroutine solve_slab

end module tridiagonal
