! The first guess: a warm, moist bubble in a sheared wind with a weak wave, over uneven ground.
module initial_state
  use constants
  use grid
  use base_state
  use state
  use dynamics, only: exchange_wind, exchange_scalars
  implicit none
  private
  public :: set_initial_state

contains

  ! Sets every prognostic variable, so that no forecast depends on the one before.
  subroutine set_initial_state(temperature_increment)
    real(wp), intent(in) :: temperature_increment(nx, ny, nz)
    integer :: k

    model_time = 0.0_wp
    call set_wind()
    call set_air()
    call set_ground()

    do k = 1, nz
      theta(1:nx, 1:ny, k) = theta(1:nx, 1:ny, k) + temperature_increment(:, :, k)/exner0(k)
    end do

    call exchange_wind()
    call exchange_scalars()
  end subroutine set_initial_state

  ! The wave has no divergence, so that it starts no sound.
  subroutine set_wind()
    real(wp) :: amplitude
    integer :: j, k

    do k = 1, nz
      amplitude = 1.5_wp*exp(-z_centre(k)/6000.0_wp)
      do j = 1, ny
        u(1:nx, j, k) = u_geostrophic(k) + amplitude*sin(2.0_wp*pi*y_centre(j)/(ny*dy))
        v(1:nx, j, k) = v_geostrophic(k) + amplitude*cos(2.0_wp*pi*x_centre/(nx*dx))
      end do
    end do
    w = 0.0_wp
    exner = 0.0_wp
  end subroutine set_wind

  subroutine set_air()
    real(wp) :: across(nx, ny), bubble(nx, ny)
    integer :: j, k

    do j = 1, ny
      across(:, j) = exp(-((x_centre/(nx*dx) - 0.45_wp)**2 + (y_centre(j)/(ny*dy) - 0.52_wp)**2)/0.17_wp**2)
    end do

    do k = 1, nz
      bubble = across*exp(-((z_centre(k) - 1800.0_wp)/1500.0_wp)**2)
      theta(1:nx, 1:ny, k) = theta0(k) + 1.5_wp*bubble
      q(1:nx, 1:ny, k, vapour) = qv0(k)*(1.0_wp + 0.35_wp*bubble)
      q(1:nx, 1:ny, k, cloud) = 8.0e-4_wp*bubble**2
      q(1:nx, 1:ny, k, rain) = 3.0e-4_wp*bubble**2
    end do
  end subroutine set_air

  subroutine set_ground()
    real(wp) :: pattern
    integer :: i, j

    do j = 1, ny
      do i = 1, nx
        pattern = sin(2.0_wp*pi*x_centre(i)/(nx*dx))*cos(4.0_wp*pi*y_centre(j)/(ny*dy))
        deep_temperature(i, j) = theta_ground + pattern
        soil_wetness(i, j) = 0.4_wp - 0.2_wp*pattern
      end do
    end do
    skin_temperature = deep_temperature + 3.0_wp
    rainfall = 0.0_wp
  end subroutine set_ground

end module initial_state
