! Marked sections that are not contiguous, are only read, and share elements.
module model
  implicit none
contains
  subroutine flux(left, right, cost)
    real(8), intent(in) :: left(:, :), right(:, :)
    real(8), intent(out) :: cost
    cost = sum(left * right)
  end subroutine

  subroutine dot(a, b, cost)
    real(4), intent(in) :: a(2), b(2)
    real(4), intent(out) :: cost
    cost = sum(a * b)
  end subroutine
end module

program main
  use ad
  use model
  implicit none
  real(8) :: u(3, 2) = reshape([1, 2, 3, 4, 5, 6], [3, 2]), du(3, 2) = 100, cost, dcost = 1
  real(4) :: a(2, 2) = reshape([1, 2, 3, 4], [2, 2]), da(2, 2) = 0, product, dproduct = 1
  call ad_reverse(flux, ad_wrt, u(1:2, :), du(1:2, :), ad_wrt, u(2:3, :), du(2:3, :), ad_wrt, cost, dcost)
  if (any([du] - 100 /= [2, 4, 2, 5, 10, 5])) error stop 'two sections'
  call ad_reverse(dot, ad_wrt, a(1, :), da(1, :), ad_wrt, a(:, 1), da(:, 1), ad_wrt, product, dproduct)
  if (any([da] /= [2, 3, 2, 0])) error stop 'a row and a column'
end program
