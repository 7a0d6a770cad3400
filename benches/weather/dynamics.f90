! The compressible, non-hydrostatic core: three Runge-Kutta stages, each with its own sound steps.
module dynamics
  use constants, only: wp
  use grid
  use state
  use halo, only: exchange
  use advection
  use forces
  use acoustic
  implicit none
  private
  public :: init_dynamics, runge_kutta_step, exchange_wind, exchange_scalars

contains

  subroutine init_dynamics()
    call init_advection()
    call init_forces()
    call init_acoustic()
  end subroutine init_dynamics

  ! The stages reach a third, a half and the whole of the step. Halos are valid on entry and on exit.
  subroutine runge_kutta_step()
    integer, parameter :: divisor(3) = [3, 2, 1]
    integer :: stage

    call remember_state()
    do stage = 1, size(divisor)
      call slow_tendencies()
      call sound_steps(sound_steps_per_step/divisor(stage))
      call advance_scalars(dt/divisor(stage))
      call exchange_wind()
      call exchange_scalars()
    end do
  end subroutine runge_kutta_step

  subroutine slow_tendencies()
    integer :: species

    u_tend = u_held
    v_tend = v_held
    w_tend = w_held
    theta_tend = theta_held
    q_tend = q_held
    exner_tend = 0.0_wp

    call advect_momentum(u, v, w, u_tend, v_tend, w_tend)
    call add_forces()

    call set_cell_transport(u, v, w)
    call advect_scalar(theta, theta_tend)
    call advect_scalar(exner, exner_tend)
    do species = 1, n_species
      call advect_scalar(q(:, :, :, species), q_tend(:, :, :, species))
    end do
  end subroutine slow_tendencies

  subroutine advance_scalars(interval)
    real(wp), intent(in) :: interval

    theta(1:nx, 1:ny, :) = theta_start(1:nx, 1:ny, :) + interval*theta_tend
    q(1:nx, 1:ny, :, :) = q_start(1:nx, 1:ny, :, :) + interval*q_tend
  end subroutine advance_scalars

  subroutine exchange_wind()
    call exchange(u, halo_width)
    call exchange(v, halo_width)
    call exchange(w, halo_width)
    call exchange(exner, halo_width)
  end subroutine exchange_wind

  subroutine exchange_scalars()
    integer :: species

    call exchange(theta, halo_width)
    do species = 1, n_species
      call exchange(q(:, :, :, species), halo_width)
    end do
  end subroutine exchange_scalars

end module dynamics
