! Relations for moist air, and the rounded switches that the physics shares.
module thermodynamics
  use constants
  implicit none
  private
  public :: pressure_from_exner, virtual_theta
  public :: saturation_mixing_ratio, saturation_slope
  public :: smooth_positive, smooth_min

  ! The Magnus formula over water.
  real(wp), parameter :: magnus_pressure = 611.2_wp
  real(wp), parameter :: magnus_factor = 17.67_wp
  real(wp), parameter :: magnus_offset = 29.65_wp

contains

  elemental function pressure_from_exner(exner) result(pressure)
    real(wp), intent(in) :: exner
    real(wp) :: pressure

    pressure = p_reference*exner**(1.0_wp/kappa)
  end function pressure_from_exner

  elemental function virtual_theta(theta, vapour) result(theta_v)
    real(wp), intent(in) :: theta, vapour
    real(wp) :: theta_v

    theta_v = theta*(1.0_wp + virtual_factor*vapour)
  end function virtual_theta

  elemental function saturation_mixing_ratio(temperature, pressure) result(q_sat)
    real(wp), intent(in) :: temperature, pressure
    real(wp) :: q_sat
    real(wp) :: e_sat

    e_sat = magnus_pressure*exp(magnus_factor*(temperature - t_freezing)/(temperature - magnus_offset))
    q_sat = mass_ratio*e_sat/(pressure - e_sat)
  end function saturation_mixing_ratio

  ! The change of the saturation mixing ratio with temperature, at constant pressure.
  elemental function saturation_slope(temperature, q_sat) result(slope)
    real(wp), intent(in) :: temperature, q_sat
    real(wp) :: slope

    slope = q_sat*(1.0_wp + q_sat/mass_ratio)*magnus_factor*(t_freezing - magnus_offset) &
            /(temperature - magnus_offset)**2
  end function saturation_slope

  ! max(x, 0) with its corner rounded over `width`. A cell is never all on one side of a threshold.
  elemental function smooth_positive(x, width) result(y)
    real(wp), intent(in) :: x, width
    real(wp) :: y

    y = 0.5_wp*(x + sqrt(x*x + width*width))
  end function smooth_positive

  ! Limits one positive amount by another.
  elemental function smooth_min(a, b) result(y)
    real(wp), intent(in) :: a, b
    real(wp) :: y

    y = a*b/sqrt(a*a + b*b)
  end function smooth_min

end module thermodynamics
