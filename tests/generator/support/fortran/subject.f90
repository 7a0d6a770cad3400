! Compares both modes with what dual numbers gave: the result, the memory, and their slopes in one direction.
module harness
  use shared
  implicit none
  real(8) :: shadow(pool), s, ds, fixed_s, y, dy
  integer :: n, m, steps, failures = 0
  logical :: is_reverse

contains

  subroutine compare(name, request, trial_n, trial_m, trial_steps, value, memory, slope, memory_slope, tolerance)
    character(*), intent(in) :: name
    external :: request
    integer, intent(in) :: trial_n, trial_m, trial_steps
    real(8), intent(in) :: value, memory, slope, memory_slope, tolerance
    character(32) :: wanted
    call get_command_argument(1, wanted)
    if (wanted /= '' .and. wanted /= name) return
    n = trial_n
    m = trial_m
    steps = trial_steps

    call prepare(.false., direction, noise(direction, 0), 0d0)
    call request()
    call expect('forward, value', y, value)
    call expect('forward, memory', memory_checksum(), memory)
    call expect('forward, slope', dy, slope)
    call expect('forward, tangents', weighted(shadow, seed), memory_slope)

    call prepare(.true., seed, 0d0, 1d0)
    call request()
    call expect('reverse, value', y, value)
    call expect('reverse, memory', memory_checksum(), memory)
    call expect('reverse, adjoints', weighted(shadow, direction) + ds * noise(direction, 0), slope + memory_slope)

  contains

    subroutine expect(what, got, want)
      character(*), intent(in) :: what
      real(8), intent(in) :: got, want
      if (abs(got - want) <= tolerance * (1 + abs(want))) return  ! A NaN fails this test too.
      print '(a, 3(1x, i0), 3a, g0, a, g0)', name, n, m, steps, ': ', what, ': got ', got, ', want ', want
      failures = failures + 1
    end subroutine
  end subroutine

  subroutine prepare(reverse, stream, scalar_shadow, result_shadow)
    logical, intent(in) :: reverse
    integer, intent(in) :: stream
    real(8), intent(in) :: scalar_shadow, result_shadow
    integer :: i
    call reset()
    do i = 1, pool
      shadow(i) = noise(stream, i)
    end do
    is_reverse = reverse
    s = noise(of_marked, 0)
    fixed_s = s
    ds = scalar_shadow
    dy = result_shadow
  end subroutine
end module
