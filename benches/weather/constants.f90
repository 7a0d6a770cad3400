! The working precision and the physical constants, in SI units.
module constants
  implicit none

  integer, parameter :: wp = kind(1.0d0)

  real(wp), parameter :: pi = 3.14159265358979323846_wp
  real(wp), parameter :: gravity = 9.80665_wp
  real(wp), parameter :: earth_rotation = 7.292e-5_wp
  real(wp), parameter :: seconds_per_day = 86400.0_wp

  real(wp), parameter :: r_dry = 287.04_wp              ! gas constants
  real(wp), parameter :: r_vapour = 461.5_wp
  real(wp), parameter :: cp = 1004.6_wp                 ! heat capacities of dry air
  real(wp), parameter :: cv = cp - r_dry
  real(wp), parameter :: kappa = r_dry/cp
  real(wp), parameter :: mass_ratio = r_dry/r_vapour
  real(wp), parameter :: virtual_factor = r_vapour/r_dry - 1.0_wp
  real(wp), parameter :: p_reference = 1.0e5_wp

  real(wp), parameter :: latent_heat = 2.501e6_wp
  real(wp), parameter :: t_freezing = 273.15_wp

  real(wp), parameter :: stefan_boltzmann = 5.670374e-8_wp
  real(wp), parameter :: solar_constant = 1361.0_wp
  real(wp), parameter :: von_karman = 0.4_wp
end module constants
