subroutine expect(got, want)
  real(8), intent(in) :: got, want
  if (abs(got - want) <= 1d-12 * (1 + abs(want))) return
  print *, 'got', got, ', want ', want
  error stop 1
end subroutine
