! A doubly periodic Arakawa C grid on an f-plane, with stretched height levels under a rigid lid.
! u(i,j,k) lies on the west face of cell (i,j,k), v on its south face and w on its floor.
module grid
  use constants, only: wp, pi, earth_rotation
  implicit none
  private
  public :: init_grid

  integer, parameter, public :: halo_width = 3        ! what fifth-order advection reaches
  real(wp), parameter, public :: model_top = 14000.0_wp
  real(wp), parameter, public :: latitude = 35.0_wp*pi/180.0_wp

  integer, public :: nx, ny, nz
  integer, public :: ims, ime, jms, jme               ! bounds in memory, with the halo
  real(wp), public :: dx, dy, rdx, rdy
  real(wp), public :: dt
  real(wp), public :: f_vertical, f_horizontal        ! the two Coriolis parameters

  real(wp), allocatable, public :: x_centre(:), y_centre(:)
  real(wp), allocatable, public :: z_centre(:), z_face(:)
  real(wp), allocatable, public :: dz(:), rdz(:)      ! thickness of a layer
  real(wp), allocatable, public :: rdz_face(:)        ! 1 / distance between the centres either side of a face
  real(wp), allocatable, public :: weight_above(:), weight_below(:)   ! interpolate from centres to a face

contains

  subroutine init_grid(cells_x, cells_y, levels)
    integer, intent(in) :: cells_x, cells_y, levels
    integer :: i, j

    nx = cells_x
    ny = cells_y
    nz = levels
    ims = 1 - halo_width
    ime = nx + halo_width
    jms = 1 - halo_width
    jme = ny + halo_width

    dx = 2000.0_wp
    dy = 2000.0_wp
    rdx = 1.0_wp/dx
    rdy = 1.0_wp/dy

    ! With many levels, updraughts and falling rain limit the step before the horizontal wind does.
    dt = min(12.0_wp, 240.0_wp/nz)

    f_vertical = 2.0_wp*earth_rotation*sin(latitude)
    f_horizontal = 2.0_wp*earth_rotation*cos(latitude)

    allocate (x_centre(nx), y_centre(ny))
    x_centre = [((i - 0.5_wp)*dx, i = 1, nx)]
    y_centre = [((j - 0.5_wp)*dy, j = 1, ny)]

    call init_levels()
  end subroutine init_grid

  ! Layers are thinnest at the ground, where the boundary layer needs them.
  subroutine init_levels()
    real(wp), parameter :: linear_part = 0.4_wp
    real(wp) :: s
    integer :: k

    allocate (z_face(nz + 1), z_centre(nz), dz(nz), rdz(nz))
    allocate (rdz_face(2:nz), weight_above(2:nz), weight_below(2:nz))

    do k = 1, nz + 1
      s = real(k - 1, wp)/nz
      z_face(k) = model_top*s*(linear_part + (1.0_wp - linear_part)*s)
    end do
    z_centre = 0.5_wp*(z_face(1:nz) + z_face(2:nz + 1))
    dz = z_face(2:nz + 1) - z_face(1:nz)
    rdz = 1.0_wp/dz

    do k = 2, nz
      rdz_face(k) = 1.0_wp/(z_centre(k) - z_centre(k - 1))
      weight_above(k) = (z_face(k) - z_centre(k - 1))*rdz_face(k)
      weight_below(k) = 1.0_wp - weight_above(k)
    end do
  end subroutine init_levels

end module grid
