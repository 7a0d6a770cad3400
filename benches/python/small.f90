real(8) function misfit(p, y, n)
  integer, intent(in) :: n
  real(8), intent(in) :: p(2), y(n)
  misfit = sum((p(1) * y - p(2))**2)
end function
