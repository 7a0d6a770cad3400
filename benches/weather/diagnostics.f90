! Quantities derived from the state, for the observations and for the summary of a run.
module diagnostics
  use constants
  use grid
  use base_state
  use state
  use thermodynamics, only: pressure_from_exner
  implicit none
  private
  public :: init_diagnostics, diagnose, print_summary, state_is_plausible

  real(wp), allocatable, public :: temperature(:,:,:)
  real(wp), allocatable, public :: surface_pressure(:,:)
  real(wp), allocatable, public :: water_path(:,:,:)      ! kg/m2, by species

contains

  subroutine init_diagnostics()
    allocate (temperature(nx, ny, nz), surface_pressure(nx, ny), water_path(nx, ny, n_species))
  end subroutine init_diagnostics

  subroutine diagnose()
    integer :: k

    water_path = 0.0_wp
    do k = 1, nz
      temperature(:, :, k) = theta(1:nx, 1:ny, k)*(exner0(k) + exner(1:nx, 1:ny, k))
      water_path = water_path + rho0(k)*dz(k)*q(1:nx, 1:ny, k, :)
    end do
    surface_pressure = pressure_from_exner(exner0(1) + exner(1:nx, 1:ny, 1)) &
                       *exp(gravity*z_centre(1)/(r_dry*temperature(:, :, 1)))
  end subroutine diagnose

  function largest_courant_number() result(courant)
    real(wp) :: courant
    integer :: k

    courant = dt*max(maxval(abs(u))*rdx, maxval(abs(v))*rdy)
    do k = 2, nz
      courant = max(courant, dt*maxval(abs(w(:, :, k)))*rdz_face(k))
    end do
  end function largest_courant_number

  ! Written so that a NaN fails it.
  logical function state_is_plausible()
    state_is_plausible = all(theta > 250.0_wp .and. theta < 450.0_wp) .and. largest_courant_number() < 1.4_wp
  end function state_is_plausible

  subroutine print_summary()
    call diagnose()
    print '(a, i0, a, f6.2, a, f5.2, a, f6.3, a, f7.3, a)', 'after ', nint(model_time), ' s: updraught', maxval(w), &
      ' m/s, Courant number', largest_courant_number(), ', cloud', sum(water_path(:, :, cloud))/(nx*ny), &
      ' kg/m2, rainfall', sum(rainfall)/(nx*ny), ' mm'
  end subroutine print_summary

end module diagnostics
