! Couples the column schemes to the grid. Radiation and turbulence give tendencies before the dynamics;
! microphysics adjusts the state after it, so that a step ends without supersaturation.
module physics
  use constants
  use grid
  use base_state, only: exner0, rho0, rho0_face
  use state
  use halo, only: exchange
  use thermodynamics, only: virtual_theta
  use radiation
  use surface
  use boundary_layer
  use microphysics
  implicit none
  private
  public :: init_physics, update_radiation, add_column_tendencies, apply_microphysics

  real(wp), allocatable :: radiative_tendency(:,:,:)      ! of theta, kept between calls of the radiation
  real(wp), allocatable :: net_radiation(:,:)
  real(wp), allocatable :: u_mixing(:,:,:), v_mixing(:,:,:)   ! at centres

contains

  subroutine init_physics()
    allocate (radiative_tendency(nx, ny, nz), net_radiation(nx, ny))
    allocate (u_mixing(ims:ime, jms:jme, nz), v_mixing(ims:ime, jms:jme, nz), source=0.0_wp)
  end subroutine init_physics

  subroutine update_radiation()
    real(wp) :: full_exner(nz), warming(nz), zenith_cosine
    integer :: i, j

    zenith_cosine = solar_zenith_cosine(model_time)
    do j = 1, ny
      do i = 1, nx
        full_exner = exner0 + exner(i, j, :)
        call radiate_column(theta(i, j, :)*full_exner, rho0, q(i, j, :, vapour), q(i, j, :, cloud), &
                            skin_temperature(i, j), zenith_cosine, warming, net_radiation(i, j))
        radiative_tendency(i, j, :) = warming/full_exner
      end do
    end do
  end subroutine update_radiation

  subroutine add_column_tendencies()
    integer :: i, j

    do j = 1, ny
      do i = 1, nx
        call turbulence_in_column(i, j)
      end do
    end do
    theta_held = theta_held + radiative_tendency

    ! The columns stand at centres, and the wind on faces.
    call exchange(u_mixing, 1)
    call exchange(v_mixing, 1)
    u_held = u_held + 0.5_wp*(u_mixing(0:nx - 1, 1:ny, :) + u_mixing(1:nx, 1:ny, :))
    v_held = v_held + 0.5_wp*(v_mixing(1:nx, 0:ny - 1, :) + v_mixing(1:nx, 1:ny, :))
  end subroutine add_column_tendencies

  subroutine turbulence_in_column(i, j)
    integer, intent(in) :: i, j
    real(wp), dimension(nz) :: u_column, v_column, theta_column, qv_column, change
    real(wp), dimension(nz + 1) :: for_momentum, for_heat
    type(surface_fluxes) :: fluxes

    u_column = 0.5_wp*(u(i, j, :) + u(i + 1, j, :))
    v_column = 0.5_wp*(v(i, j, :) + v(i, j + 1, :))
    theta_column = theta(i, j, :)
    qv_column = q(i, j, :, vapour)

    fluxes = find_surface_fluxes(u_column(1), v_column(1), theta_column(1), qv_column(1), 1.0_wp + exner(i, j, 1), &
                                 skin_temperature(i, j), soil_wetness(i, j))
    call advance_soil(fluxes, rho0_face(1), net_radiation(i, j), deep_temperature(i, j), &
                      skin_temperature(i, j), soil_wetness(i, j))
    call find_diffusivities(u_column, v_column, virtual_theta(theta_column, qv_column), for_momentum, for_heat)

    call mix_column(u_column, for_momentum, change, drag=fluxes%drag)
    u_mixing(i, j, :) = change
    call mix_column(v_column, for_momentum, change, drag=fluxes%drag)
    v_mixing(i, j, :) = change
    call mix_column(theta_column, for_heat, change, source=fluxes%heat)
    theta_held(i, j, :) = theta_held(i, j, :) + change
    call mix_column(qv_column, for_heat, change, source=fluxes%moisture)
    q_held(i, j, :, vapour) = q_held(i, j, :, vapour) + change
    call mix_column(q(i, j, :, cloud), for_heat, change)
    q_held(i, j, :, cloud) = q_held(i, j, :, cloud) + change
  end subroutine turbulence_in_column

  subroutine apply_microphysics()
    real(wp) :: fallen
    integer :: i, j

    do j = 1, ny
      do i = 1, nx
        call warm_rain_column(exner0 + exner(i, j, :), theta(i, j, :), q(i, j, :, vapour), q(i, j, :, cloud), &
                              q(i, j, :, rain), fallen)
        rainfall(i, j) = rainfall(i, j) + fallen
      end do
    end do
  end subroutine apply_microphysics

end module physics
