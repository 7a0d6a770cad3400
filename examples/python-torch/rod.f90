! The steady temperature of a rod that is held at 0 at both ends, from the conductivity between each pair of points.
subroutine temperature(k, heating, n, u)
  implicit none
  integer, intent(in) :: n
  real(8), intent(in) :: k(n + 1), heating(n)
  real(8), intent(out) :: u(n)
  real(8) :: diagonal(n), factor
  integer :: i
  diagonal = k(:n) + k(2:)
  u = heating / (n + 1)**2
  do i = 2, n
    factor = k(i) / diagonal(i - 1)
    diagonal(i) = diagonal(i) - factor * k(i)
    u(i) = u(i) + factor * u(i - 1)
  end do
  u(n) = u(n) / diagonal(n)
  do i = n - 1, 1, -1
    u(i) = (u(i) + k(i + 1) * u(i + 1)) / diagonal(i)
  end do
end subroutine
