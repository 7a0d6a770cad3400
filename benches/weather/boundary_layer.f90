! Vertical mixing in one column, with diffusivities from the local shear and stability.
! The step is implicit, since convective diffusivities are large and the lowest layers thin.
module boundary_layer
  use constants
  use grid, only: nz, dt, rdz, rdz_face, z_face
  use base_state, only: rho0, rho0_face
  use tuning, only: mixing_length_limit
  use thermodynamics, only: smooth_positive
  use tridiagonal, only: solve_column
  implicit none
  private
  public :: find_diffusivities, mix_column

  real(wp), parameter :: background_diffusivity = 0.1_wp     ! m2/s
  real(wp), parameter :: least_shear = 1.0e-3_wp             ! 1/s

contains

  ! Gives values on faces, which are zero at the ground and the lid.
  subroutine find_diffusivities(u, v, theta_v, for_momentum, for_heat)
    real(wp), intent(in) :: u(:), v(:), theta_v(:)
    real(wp), intent(out) :: for_momentum(:), for_heat(:)
    real(wp) :: shear_squared, frequency_squared, richardson, stable, unstable, length, neutral
    integer :: k

    for_momentum = 0.0_wp
    for_heat = 0.0_wp
    do k = 2, nz
      shear_squared = ((u(k) - u(k - 1))**2 + (v(k) - v(k - 1))**2)*rdz_face(k)**2 + least_shear**2
      frequency_squared = 2.0_wp*gravity*(theta_v(k) - theta_v(k - 1))*rdz_face(k)/(theta_v(k) + theta_v(k - 1))
      richardson = frequency_squared/shear_squared
      stable = smooth_positive(richardson, 0.05_wp)
      unstable = stable - richardson

      ! Eddies are as large as their height allows, up to a limit.
      length = 1.0_wp/(1.0_wp/(von_karman*z_face(k)) + 1.0_wp/mixing_length_limit)
      neutral = length**2*sqrt(shear_squared)

      for_momentum(k) = background_diffusivity + neutral*sqrt(1.0_wp + 16.0_wp*unstable)/(1.0_wp + 5.0_wp*stable)
      for_heat(k) = background_diffusivity + neutral*sqrt(1.0_wp + 40.0_wp*unstable)/(1.0_wp + 5.0_wp*stable)**2
    end do
  end subroutine find_diffusivities

  ! The flux from the ground is `source - drag * s(1)`. The solve is for the tendency itself, which loses fewer digits.
  subroutine mix_column(s, diffusivity, tendency, source, drag)
    real(wp), intent(in) :: s(:), diffusivity(:)
    real(wp), intent(out) :: tendency(nz)
    real(wp), intent(in), optional :: source, drag
    real(wp), dimension(nz) :: lower, diagonal, upper, inverse_mass
    real(wp), dimension(nz + 1) :: conductance, flux

    inverse_mass = rdz/rho0
    conductance = 0.0_wp
    conductance(2:nz) = rho0_face(2:nz)*diffusivity(2:nz)*rdz_face
    flux = 0.0_wp
    flux(2:nz) = conductance(2:nz)*(s(1:nz - 1) - s(2:nz))

    if (present(source)) flux(1) = rho0_face(1)*source
    if (present(drag)) then
      conductance(1) = rho0_face(1)*drag
      flux(1) = flux(1) - conductance(1)*s(1)
    end if

    lower = -dt*inverse_mass*conductance(1:nz)
    upper = -dt*inverse_mass*conductance(2:nz + 1)
    diagonal = 1.0_wp - lower - upper
    tendency = inverse_mass*(flux(1:nz) - flux(2:nz + 1))
    call solve_column(nz, lower, diagonal, upper, tendency)
  end subroutine mix_column

end module boundary_layer
