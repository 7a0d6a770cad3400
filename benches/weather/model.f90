! The set-up, the time loop, and the cost that four-dimensional variational assimilation minimises.
module model
  use constants, only: wp
  use grid
  use tuning, only: n_tuned, set_tuning
  use base_state, only: init_base_state
  use state
  use halo, only: init_halo
  use sponge
  use diffusion
  use dynamics
  use physics
  use initial_state
  use diagnostics, only: init_diagnostics
  use observations
  implicit none
  private
  public :: init_model, control_size, forecast

  integer, parameter :: steps_per_radiation = 5       ! it changes slowly
  integer, parameter :: steps_per_report = 5
  real(wp), parameter :: background_error = 2.0_wp    ! of every control

  integer :: n_steps

contains

  subroutine init_model(cells_x, cells_y, levels, steps)
    integer, intent(in) :: cells_x, cells_y, levels, steps

    n_steps = steps
    call init_grid(cells_x, cells_y, levels)
    call init_base_state()
    call allocate_state()
    call init_halo()
    call init_sponge()
    call init_diffusion()
    call init_dynamics()
    call init_physics()
    call init_diagnostics()
    call init_observations()
  end subroutine init_model

  integer function control_size()
    control_size = n_tuned + nx*ny*nz
  end function control_size

  ! `x` holds the controls of the tuned parameters, then an increment to the temperature of each cell.
  subroutine forecast(x, cost)
    real(wp), intent(in) :: x(:)
    real(wp), intent(out) :: cost
    integer :: step

    call set_tuning(x(:n_tuned))
    call set_initial_state(x(n_tuned + 1:))

    cost = 0.5_wp*sum((x/background_error)**2)
    do step = 1, n_steps
      if (mod(step - 1, steps_per_radiation) == 0) call update_radiation()
      call advance()
      if (mod(step, steps_per_report) == 0 .or. step == n_steps) cost = cost + observation_misfit()
    end do
  end subroutine forecast

  subroutine advance()
    u_held = 0.0_wp
    v_held = 0.0_wp
    w_held = 0.0_wp
    theta_held = 0.0_wp
    q_held = 0.0_wp
    call add_column_tendencies()
    call add_diffusion()
    call add_sponge()

    call runge_kutta_step()

    call apply_microphysics()
    call exchange_scalars()
    model_time = model_time + dt
  end subroutine advance

end module model
