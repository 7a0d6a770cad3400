! Horizontal mixing: Smagorinsky's eddy viscosity where the flow deforms, and hyperviscosity against grid-scale noise.
! The boundary layer does the vertical mixing.
module diffusion
  use constants, only: wp
  use grid
  use halo, only: exchange
  use state
  use tuning, only: smagorinsky_constant
  implicit none
  private
  public :: init_diffusion, add_diffusion

  real(wp), parameter :: inverse_prandtl = 3.0_wp
  real(wp), parameter :: least_deformation = 1.0e-4_wp      ! 1/s, for the eddies that are never resolved
  real(wp), parameter :: noise_decay_time = 600.0_wp        ! of a chequerboard

  real(wp), allocatable :: viscosity(:,:,:)
  real(wp), allocatable :: tension(:,:,:)                   ! du/dx - dv/dy, at centres
  real(wp), allocatable :: shear(:,:,:)                     ! du/dy + dv/dx, at south-west corners

contains

  subroutine init_diffusion()
    allocate (viscosity(ims:ime, jms:jme, nz), source=0.0_wp)
    allocate (tension(0:nx + 1, 0:ny + 1, nz), shear(0:nx + 1, 0:ny + 1, nz))
  end subroutine init_diffusion

  subroutine add_diffusion()
    integer :: species

    call find_deformation()
    call find_viscosity()

    call add_stress_divergence()
    call mix_scalar(theta, theta_held)
    do species = 1, n_species
      call mix_scalar(q(:, :, :, species), q_held(:, :, :, species))
    end do

    call add_hyperviscosity(u, u_held)
    call add_hyperviscosity(v, v_held)
    call add_hyperviscosity(w(:, :, 2:nz), w_held(:, :, 2:nz))
    call add_hyperviscosity(theta, theta_held)
  end subroutine add_diffusion

  subroutine find_deformation()
    integer :: i, j, k

    do concurrent (k = 1:nz, j = 0:ny + 1, i = 0:nx + 1)
      tension(i, j, k) = (u(i + 1, j, k) - u(i, j, k))*rdx - (v(i, j + 1, k) - v(i, j, k))*rdy
      shear(i, j, k) = (u(i, j, k) - u(i, j - 1, k))*rdy + (v(i, j, k) - v(i - 1, j, k))*rdx
    end do
  end subroutine find_deformation

  subroutine find_viscosity()
    real(wp) :: length_squared, stable_limit, shear_squared
    integer :: i, j, k

    length_squared = smagorinsky_constant**2*dx*dy
    stable_limit = 0.1_wp*dx*dy/(inverse_prandtl*dt)
    do k = 1, nz
      do j = 1, ny
        do i = 1, nx
          shear_squared = 0.25_wp*sum(shear(i:i + 1, j:j + 1, k)**2)
          viscosity(i, j, k) = min(stable_limit, &
                                   length_squared*sqrt(tension(i, j, k)**2 + shear_squared + least_deformation**2))
        end do
      end do
    end do
    call exchange(viscosity, 1)
  end subroutine find_viscosity

  subroutine add_stress_divergence()
    real(wp) :: normal(0:nx, 0:ny), tangential(nx + 1, ny + 1)
    integer :: i, j, k

    do k = 1, nz
      normal = viscosity(0:nx, 0:ny, k)*tension(0:nx, 0:ny, k)
      do j = 1, ny + 1
        do i = 1, nx + 1
          tangential(i, j) = 0.25_wp*shear(i, j, k)*(viscosity(i, j, k) + viscosity(i - 1, j, k) &
                                                     + viscosity(i, j - 1, k) + viscosity(i - 1, j - 1, k))
        end do
      end do
      do j = 1, ny
        do i = 1, nx
          u_held(i, j, k) = u_held(i, j, k) + (normal(i, j) - normal(i - 1, j))*rdx &
                            + (tangential(i, j + 1) - tangential(i, j))*rdy
          v_held(i, j, k) = v_held(i, j, k) - (normal(i, j) - normal(i, j - 1))*rdy &
                            + (tangential(i + 1, j) - tangential(i, j))*rdx
        end do
      end do
    end do
  end subroutine add_stress_divergence

  subroutine mix_scalar(s, tendency)
    real(wp), intent(in) :: s(ims:, jms:, :)
    real(wp), intent(inout) :: tendency(:,:,:)
    real(wp) :: west, east, south, north
    integer :: i, j, k

    do k = 1, nz
      do j = 1, ny
        do i = 1, nx
          west = (viscosity(i, j, k) + viscosity(i - 1, j, k))*(s(i, j, k) - s(i - 1, j, k))
          east = (viscosity(i + 1, j, k) + viscosity(i, j, k))*(s(i + 1, j, k) - s(i, j, k))
          south = (viscosity(i, j, k) + viscosity(i, j - 1, k))*(s(i, j, k) - s(i, j - 1, k))
          north = (viscosity(i, j + 1, k) + viscosity(i, j, k))*(s(i, j + 1, k) - s(i, j, k))
          tendency(i, j, k) = tendency(i, j, k) &
                              + 0.5_wp*inverse_prandtl*((east - west)*rdx**2 + (north - south)*rdy**2)
        end do
      end do
    end do
  end subroutine mix_scalar

  ! Written in units of the grid, in which the Laplacian of a chequerboard is -8 times itself.
  subroutine add_hyperviscosity(s, tendency)
    real(wp), intent(in) :: s(ims:, jms:, :)
    real(wp), intent(inout) :: tendency(:,:,:)
    real(wp), parameter :: rate = 1.0_wp/(64.0_wp*noise_decay_time)
    real(wp) :: curvature(0:nx + 1, 0:ny + 1)
    integer :: k

    do k = 1, size(s, 3)
      curvature = s(-1:nx, 0:ny + 1, k) + s(1:nx + 2, 0:ny + 1, k) + s(0:nx + 1, -1:ny, k) &
                  + s(0:nx + 1, 1:ny + 2, k) - 4.0_wp*s(0:nx + 1, 0:ny + 1, k)
      tendency(:, :, k) = tendency(:, :, k) &
                          - rate*(curvature(0:nx - 1, 1:ny) + curvature(2:nx + 1, 1:ny) + curvature(1:nx, 0:ny - 1) &
                                  + curvature(1:nx, 2:ny + 1) - 4.0_wp*curvature(1:nx, 1:ny))
    end do
  end subroutine add_hyperviscosity

end module diffusion
