subroutine expect(got, want)
  real(8), intent(in) :: got(:), want(:)
  if (size(got) == size(want)) then
    if (all(abs(got - want) < 1d-12)) return
  end if
  print *, 'got', got, 'want', want
  error stop 1
end subroutine
