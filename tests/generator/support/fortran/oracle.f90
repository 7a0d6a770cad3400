! Prints each trial's true results, as a line of the case.
module harness
  use shared
  implicit none
  type(dual) :: s, fixed_s, y
  integer :: n, m, steps

contains

  subroutine observe(name, run, trial_n, trial_m, trial_steps)
    character(*), intent(in) :: name
    external :: run
    integer, intent(in) :: trial_n, trial_m, trial_steps
    type(dual) :: memory, marked_memory
    double precision :: tolerance
    integer :: i
    n = trial_n
    m = trial_m
    steps = trial_steps
    call reset()
    marked%slope = [(noise(direction, i), i = 1, pool)]
    s = dual(noise(of_marked, 0), noise(direction, 0))
    fixed_s = s%value
    call begin_trial()
    call run()
    tolerance = tolerance_of_trial()
    if (tolerance == 0) return
    memory = memory_checksum()
    marked_memory = weighted(marked, seed)
    print '(6a, 3(", ", i0), 5(", ", es25.17e3, "_8"), ")")', name, "   call compare('", name, "', ", name, '_request', &
      n, m, steps, y%value, memory%value, y%slope, marked_memory%slope, tolerance
  end subroutine
end module
