! Upwind-biased advection: fifth order in the horizontal and third in the vertical.
! Each field is advected in flux form, less its value times the divergence, so that a uniform field stays uniform.
module advection
  use constants, only: wp
  use grid
  use base_state, only: rho0, rho0_face
  implicit none
  private
  public :: init_advection, advect_scalar, advect_momentum
  public :: set_cell_transport

  ! Mass fluxes through the faces of the control volumes in hand, and the fluxes of the field.
  real(wp), allocatable, dimension(:,:,:) :: mass_x, mass_y, mass_z
  real(wp), allocatable, dimension(:,:,:) :: flux_x, flux_y, flux_z

contains

  subroutine init_advection()
    allocate (mass_x(nx + 1, ny, nz + 1), source=0.0_wp)
    allocate (mass_y(nx, ny + 1, nz + 1), source=0.0_wp)
    allocate (mass_z(nx, ny, nz + 2), source=0.0_wp)
    allocate (flux_x, source=mass_x)
    allocate (flux_y, source=mass_y)
    allocate (flux_z, source=mass_z)
  end subroutine init_advection

  ! The face lies between c and d.
  pure function fifth_order(mass, a, b, c, d, e, f) result(flux)
    real(wp), intent(in) :: mass, a, b, c, d, e, f
    real(wp) :: flux

    flux = (mass*(37.0_wp*(d + c) - 8.0_wp*(e + b) + (f + a)) &
            - abs(mass)*(10.0_wp*(d - c) - 5.0_wp*(e - b) + (f - a)))/60.0_wp
  end function fifth_order

  ! The face lies between b and c. Vertical motion hovers about zero, so the switch of upwind side is rounded.
  pure function third_order(mass, a, b, c, d) result(flux)
    real(wp), intent(in) :: mass, a, b, c, d
    real(wp) :: flux
    real(wp), parameter :: calm = 0.01_wp     ! kg/m2/s

    flux = (mass*(7.0_wp*(c + b) - (d + a)) - sqrt(mass**2 + calm**2)*(3.0_wp*(c - b) - (d - a)))/12.0_wp
  end function third_order

  ! Call once before the scalars, which share these mass fluxes.
  subroutine set_cell_transport(u, v, w)
    real(wp), intent(in), dimension(ims:, jms:, :) :: u, v, w
    integer :: k

    do k = 1, nz
      mass_x(:, :, k) = rho0(k)*u(1:nx + 1, 1:ny, k)
      mass_y(:, :, k) = rho0(k)*v(1:nx, 1:ny + 1, k)
    end do
    do k = 1, nz + 1
      mass_z(:, :, k) = rho0_face(k)*w(1:nx, 1:ny, k)
    end do
  end subroutine set_cell_transport

  subroutine advect_scalar(field, tendency)
    real(wp), intent(in) :: field(ims:ime, jms:jme, nz)
    real(wp), intent(inout) :: tendency(nx, ny, nz)

    call horizontal_fluxes(field, nz, 1, nz)
    call vertical_fluxes(field, nz)
    call add_convergence(field, nz, 1, nz, rho0, rdz, tendency)
  end subroutine advect_scalar

  subroutine advect_momentum(u, v, w, u_tend, v_tend, w_tend)
    real(wp), intent(in), dimension(ims:ime, jms:jme, nz) :: u, v
    real(wp), intent(in) :: w(ims:ime, jms:jme, nz + 1)
    real(wp), intent(inout), dimension(nx, ny, nz) :: u_tend, v_tend
    real(wp), intent(inout) :: w_tend(nx, ny, nz + 1)

    call set_shifted_transport(u, v, w, 1, 0)
    call advect_scalar(u, u_tend)

    call set_shifted_transport(u, v, w, 0, 1)
    call advect_scalar(v, v_tend)

    call set_face_transport(u, v, w)
    call horizontal_fluxes(w, nz + 1, 2, nz)
    call vertical_fluxes(w, nz + 1)
    call add_convergence(w, nz + 1, 2, nz, rho0_face(2:nz), rdz_face, w_tend)
  end subroutine advect_momentum

  ! For volumes that lie half a cell to the west (di = 1) or to the south (dj = 1).
  subroutine set_shifted_transport(u, v, w, di, dj)
    real(wp), intent(in), dimension(ims:, jms:, :) :: u, v, w
    integer, intent(in) :: di, dj
    integer :: i, j, k

    do k = 1, nz
      do j = 1, ny
        do i = 1, nx + 1
          mass_x(i, j, k) = 0.5_wp*rho0(k)*(u(i, j, k) + u(i - di, j - dj, k))
        end do
      end do
      do j = 1, ny + 1
        do i = 1, nx
          mass_y(i, j, k) = 0.5_wp*rho0(k)*(v(i, j, k) + v(i - di, j - dj, k))
        end do
      end do
    end do
    do k = 1, nz + 1
      do j = 1, ny
        do i = 1, nx
          mass_z(i, j, k) = 0.5_wp*rho0_face(k)*(w(i, j, k) + w(i - di, j - dj, k))
        end do
      end do
    end do
  end subroutine set_shifted_transport

  ! For the volumes of w, whose floors are the centres of the cells below.
  subroutine set_face_transport(u, v, w)
    real(wp), intent(in), dimension(ims:, jms:, :) :: u, v, w
    real(wp) :: above, below
    integer :: k

    do k = 2, nz
      above = weight_above(k)*rho0(k)
      below = weight_below(k)*rho0(k - 1)
      mass_x(:, :, k) = above*u(1:nx + 1, 1:ny, k) + below*u(1:nx + 1, 1:ny, k - 1)
      mass_y(:, :, k) = above*v(1:nx, 1:ny + 1, k) + below*v(1:nx, 1:ny + 1, k - 1)
    end do
    do k = 2, nz + 1
      mass_z(:, :, k) = 0.5_wp*(rho0_face(k)*w(1:nx, 1:ny, k) + rho0_face(k - 1)*w(1:nx, 1:ny, k - 1))
    end do
  end subroutine set_face_transport

  subroutine horizontal_fluxes(s, levels, k_first, k_last)
    integer, intent(in) :: levels, k_first, k_last
    real(wp), intent(in) :: s(ims:ime, jms:jme, levels)
    integer :: i, j, k

    do k = k_first, k_last
      do j = 1, ny
        do i = 1, nx + 1
          flux_x(i, j, k) = fifth_order(mass_x(i, j, k), s(i - 3, j, k), s(i - 2, j, k), s(i - 1, j, k), &
                                        s(i, j, k), s(i + 1, j, k), s(i + 2, j, k))
        end do
      end do
      do j = 1, ny + 1
        do i = 1, nx
          flux_y(i, j, k) = fifth_order(mass_y(i, j, k), s(i, j - 3, k), s(i, j - 2, k), s(i, j - 1, k), &
                                        s(i, j, k), s(i, j + 1, k), s(i, j + 2, k))
        end do
      end do
    end do
  end subroutine horizontal_fluxes

  ! The order drops to second next to the ground and the lid, through which nothing passes.
  subroutine vertical_fluxes(s, levels)
    integer, intent(in) :: levels
    real(wp), intent(in) :: s(ims:ime, jms:jme, levels)
    integer :: i, j, k

    flux_z(:, :, 1) = 0.0_wp
    flux_z(:, :, levels + 1) = 0.0_wp
    flux_z(:, :, 2) = 0.5_wp*mass_z(:, :, 2)*(s(1:nx, 1:ny, 2) + s(1:nx, 1:ny, 1))
    flux_z(:, :, levels) = 0.5_wp*mass_z(:, :, levels)*(s(1:nx, 1:ny, levels) + s(1:nx, 1:ny, levels - 1))
    do k = 3, levels - 1
      do j = 1, ny
        do i = 1, nx
          flux_z(i, j, k) = third_order(mass_z(i, j, k), s(i, j, k - 2), s(i, j, k - 1), s(i, j, k), s(i, j, k + 1))
        end do
      end do
    end do
  end subroutine vertical_fluxes

  subroutine add_convergence(s, levels, k_first, k_last, density, inverse_depth, tendency)
    integer, intent(in) :: levels, k_first, k_last
    real(wp), intent(in) :: s(ims:ime, jms:jme, levels)
    real(wp), intent(in) :: density(k_first:k_last), inverse_depth(k_first:k_last)
    real(wp), intent(inout) :: tendency(nx, ny, levels)
    real(wp) :: outflow, mass_outflow, volume
    integer :: i, j, k

    do k = k_first, k_last
      volume = 1.0_wp/density(k)
      do j = 1, ny
        do i = 1, nx
          outflow = (flux_x(i + 1, j, k) - flux_x(i, j, k))*rdx &
                    + (flux_y(i, j + 1, k) - flux_y(i, j, k))*rdy &
                    + (flux_z(i, j, k + 1) - flux_z(i, j, k))*inverse_depth(k)
          mass_outflow = (mass_x(i + 1, j, k) - mass_x(i, j, k))*rdx &
                         + (mass_y(i, j + 1, k) - mass_y(i, j, k))*rdy &
                         + (mass_z(i, j, k + 1) - mass_z(i, j, k))*inverse_depth(k)
          tendency(i, j, k) = tendency(i, j, k) - (outflow - s(i, j, k)*mass_outflow)*volume
        end do
      end do
    end do
  end subroutine add_convergence

end module advection
