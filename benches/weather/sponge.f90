! Rayleigh damping under the lid, which would otherwise reflect gravity waves.
module sponge
  use constants, only: wp, pi
  use grid
  use base_state, only: theta0, u_geostrophic, v_geostrophic
  use state
  implicit none
  private
  public :: init_sponge, add_sponge

  real(wp), parameter :: sponge_base = 10000.0_wp
  real(wp), parameter :: rate_at_lid = 1.0_wp/200.0_wp

  real(wp), allocatable :: rate_centre(:), rate_face(:)

contains

  subroutine init_sponge()
    rate_centre = damping_rate(z_centre)
    rate_face = damping_rate(z_face)
  end subroutine init_sponge

  ! A sudden onset would itself reflect.
  elemental function damping_rate(z) result(rate)
    real(wp), intent(in) :: z
    real(wp) :: rate

    rate = rate_at_lid*sin(0.5_wp*pi*max(z - sponge_base, 0.0_wp)/(model_top - sponge_base))**2
  end function damping_rate

  subroutine add_sponge()
    integer :: k

    do k = 2, nz
      if (z_centre(k) <= sponge_base) cycle
      u_held(:, :, k) = u_held(:, :, k) - rate_centre(k)*(u(1:nx, 1:ny, k) - u_geostrophic(k))
      v_held(:, :, k) = v_held(:, :, k) - rate_centre(k)*(v(1:nx, 1:ny, k) - v_geostrophic(k))
      w_held(:, :, k) = w_held(:, :, k) - rate_face(k)*w(1:nx, 1:ny, k)
      theta_held(:, :, k) = theta_held(:, :, k) - rate_centre(k)*(theta(1:nx, 1:ny, k) - theta0(k))
    end do
  end subroutine add_sponge

end module sponge
