! The uncertain parameters of the physics, which the assimilation estimates with the initial state.
module tuning
  use constants, only: wp
  implicit none
  private
  public :: set_tuning

  integer, parameter, public :: n_tuned = 6

  real(wp), public :: roughness_length       ! m
  real(wp), public :: mixing_length_limit    ! m
  real(wp), public :: vapour_absorption      ! m2/kg, in the long wave
  real(wp), public :: autoconversion_rate    ! 1/s
  real(wp), public :: accretion_rate         ! 1/s
  real(wp), public :: smagorinsky_constant

contains

  ! The controls are logarithms of factors on the defaults, so that any value keeps a parameter positive.
  subroutine set_tuning(control)
    real(wp), intent(in) :: control(n_tuned)

    roughness_length = 0.05_wp*exp(control(1))
    mixing_length_limit = 120.0_wp*exp(control(2))
    vapour_absorption = 0.1_wp*exp(control(3))
    autoconversion_rate = 1.0e-3_wp*exp(control(4))
    accretion_rate = 2.2_wp*exp(control(5))
    smagorinsky_constant = 0.2_wp*exp(control(6))
  end subroutine set_tuning

end module tuning
