! Bulk fluxes between the ground and the lowest layer, and the heat and water of a slab of soil.
module surface
  use constants
  use grid, only: z_centre, dt
  use tuning, only: roughness_length
  use thermodynamics
  implicit none
  private
  public :: surface_fluxes, find_surface_fluxes, advance_soil

  type :: surface_fluxes
    real(wp) :: drag          ! m/s: the stress is density * drag * wind
    real(wp) :: heat          ! K m/s, upward
    real(wp) :: moisture      ! m/s, upward
  end type surface_fluxes

  real(wp), parameter :: gustiness = 1.0_wp            ! m/s: eddies carry heat in a calm
  real(wp), parameter :: skin_capacity = 1.5e5_wp      ! J/m2/K
  real(wp), parameter :: field_capacity = 150.0_wp     ! kg/m2

contains

  function find_surface_fluxes(u, v, theta, qv, surface_exner, skin, wetness) result(fluxes)
    real(wp), intent(in) :: u, v, theta, qv, surface_exner, skin, wetness
    type(surface_fluxes) :: fluxes
    real(wp) :: speed, skin_theta, skin_q, richardson, neutral, transfer

    speed = sqrt(u*u + v*v + gustiness**2)
    skin_theta = skin/surface_exner
    skin_q = qv + wetness*(saturation_mixing_ratio(skin, pressure_from_exner(surface_exner)) - qv)

    richardson = gravity*z_centre(1)*(virtual_theta(theta, qv) - virtual_theta(skin_theta, skin_q))/(theta*speed**2)
    neutral = (von_karman/log(z_centre(1)/roughness_length))**2

    fluxes%drag = neutral*speed*stability_factor(richardson, 10.0_wp)
    transfer = 0.7_wp*neutral*speed*stability_factor(richardson, 15.0_wp)
    fluxes%heat = transfer*(skin_theta - theta)
    fluxes%moisture = transfer*(skin_q - qv)
  end function find_surface_fluxes

  ! The two branches meet with the same slope in neutral air.
  pure function stability_factor(richardson, steepness) result(factor)
    real(wp), intent(in) :: richardson, steepness
    real(wp) :: factor

    if (richardson < 0.0_wp) then
      factor = (1.0_wp - 3.0_wp*steepness*richardson)**(1.0_wp/3.0_wp)
    else
      factor = 1.0_wp/(1.0_wp + steepness*richardson/sqrt(1.0_wp + 5.0_wp*richardson))
    end if
  end function stability_factor

  ! The skin is forced by its energy budget, and restored to the deep soil over a day.
  subroutine advance_soil(fluxes, air_density, net_radiation, deep, skin, wetness)
    type(surface_fluxes), intent(in) :: fluxes
    real(wp), intent(in) :: air_density, net_radiation, deep
    real(wp), intent(inout) :: skin, wetness
    real(wp) :: gain

    gain = net_radiation - air_density*(cp*fluxes%heat + latent_heat*fluxes%moisture)
    skin = skin + dt*(gain/skin_capacity - 2.0_wp*pi*(skin - deep)/seconds_per_day)
    wetness = wetness - dt*air_density*fluxes%moisture/field_capacity
  end subroutine advance_soil

end module surface
