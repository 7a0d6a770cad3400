! The slow forces on the wind: rotation, buoyancy, and the part of the pressure gradient that the sound steps omit.
module forces
  use constants
  use grid
  use base_state
  use state
  use thermodynamics, only: virtual_theta
  implicit none
  private
  public :: init_forces, add_forces

  real(wp), allocatable :: theta_v_excess(:,:,:)     ! over the base state, less the weight of the condensate

contains

  subroutine init_forces()
    allocate (theta_v_excess(0:nx, 0:ny, nz))
  end subroutine init_forces

  subroutine add_forces()
    integer :: k

    do k = 1, nz
      theta_v_excess(:, :, k) = virtual_theta(theta(0:nx, 0:ny, k), q(0:nx, 0:ny, k, vapour)) &
                                - theta_v0(k)*(1.0_wp + q(0:nx, 0:ny, k, cloud) + q(0:nx, 0:ny, k, rain))
    end do

    call add_coriolis()
    call add_buoyancy()
    call add_nonlinear_pressure_gradient()
  end subroutine add_forces

  ! The geostrophic wind stands for a large-scale pressure gradient, which a periodic domain cannot hold.
  subroutine add_coriolis()
    real(wp) :: v_at_u, w_at_u, u_at_v, u_at_w
    integer :: i, j, k

    do k = 1, nz
      do j = 1, ny
        do i = 1, nx
          v_at_u = 0.25_wp*(v(i - 1, j, k) + v(i, j, k) + v(i - 1, j + 1, k) + v(i, j + 1, k))
          w_at_u = 0.25_wp*(w(i - 1, j, k) + w(i, j, k) + w(i - 1, j, k + 1) + w(i, j, k + 1))
          u_at_v = 0.25_wp*(u(i, j - 1, k) + u(i, j, k) + u(i + 1, j - 1, k) + u(i + 1, j, k))
          u_tend(i, j, k) = u_tend(i, j, k) + f_vertical*(v_at_u - v_geostrophic(k)) - f_horizontal*w_at_u
          v_tend(i, j, k) = v_tend(i, j, k) - f_vertical*(u_at_v - u_geostrophic(k))
        end do
      end do
    end do

    do k = 2, nz
      do j = 1, ny
        do i = 1, nx
          u_at_w = weight_above(k)*(0.5_wp*(u(i, j, k) + u(i + 1, j, k)) - u_geostrophic(k)) &
                   + weight_below(k)*(0.5_wp*(u(i, j, k - 1) + u(i + 1, j, k - 1)) - u_geostrophic(k - 1))
          w_tend(i, j, k) = w_tend(i, j, k) + f_horizontal*u_at_w
        end do
      end do
    end do
  end subroutine add_coriolis

  subroutine add_buoyancy()
    integer :: k

    do k = 2, nz
      w_tend(:, :, k) = w_tend(:, :, k) + gravity/theta_v0_face(k) &
                        *(weight_above(k)*theta_v_excess(1:, 1:, k) + weight_below(k)*theta_v_excess(1:, 1:, k - 1))
    end do
  end subroutine add_buoyancy

  subroutine add_nonlinear_pressure_gradient()
    real(wp) :: excess
    integer :: i, j, k

    do k = 1, nz
      do j = 1, ny
        do i = 1, nx
          excess = 0.5_wp*(theta_v_excess(i, j, k) + theta_v_excess(i - 1, j, k))
          u_tend(i, j, k) = u_tend(i, j, k) - cp*excess*(exner(i, j, k) - exner(i - 1, j, k))*rdx
          excess = 0.5_wp*(theta_v_excess(i, j, k) + theta_v_excess(i, j - 1, k))
          v_tend(i, j, k) = v_tend(i, j, k) - cp*excess*(exner(i, j, k) - exner(i, j - 1, k))*rdy
        end do
      end do
    end do

    do k = 2, nz
      do j = 1, ny
        do i = 1, nx
          excess = weight_above(k)*theta_v_excess(i, j, k) + weight_below(k)*theta_v_excess(i, j, k - 1)
          w_tend(i, j, k) = w_tend(i, j, k) - cp*excess*(exner(i, j, k) - exner(i, j, k - 1))*rdz_face(k)
        end do
      end do
    end do
  end subroutine add_nonlinear_pressure_gradient

end module forces
