! Prey and predators, by Lotka and Volterra. p holds four rates, and then the two populations at the start.
module predators
  implicit none
contains
  pure function rate(p, u)
    real(8), intent(in) :: p(6), u(2)
    real(8) :: rate(2)
    rate = [u(1) * (p(1) - p(2) * u(2)), u(2) * (p(3) * u(1) - p(4))]
  end function

  subroutine simulate(p, n, interval, history)
    integer, intent(in) :: n
    real(8), intent(in) :: p(6), interval
    real(8), intent(out) :: history(2, n)
    real(8) :: u(2), k1(2), k2(2), k3(2), k4(2), h
    integer :: i, step
    u = p(5:6)
    h = interval / 10
    do i = 1, n
      history(:, i) = u
      do step = 1, 10
        k1 = rate(p, u)
        k2 = rate(p, u + h / 2 * k1)
        k3 = rate(p, u + h / 2 * k2)
        k4 = rate(p, u + h * k3)
        u = u + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
      end do
    end do
  end subroutine

  real(8) function misfit(p, counts, interval)
    real(8), intent(in) :: p(6), counts(:, :), interval
    real(8) :: history(2, size(counts, 2))
    call simulate(p, size(counts, 2), interval, history)
    misfit = sum(log(history / counts)**2)
  end function
end module
