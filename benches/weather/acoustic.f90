! The short steps that carry sound waves: forward-backward in the horizontal, and implicit in the vertical,
! where the thin layers would otherwise set the step.
module acoustic
  use constants
  use grid
  use base_state
  use halo, only: exchange
  use state
  use tridiagonal, only: factorise, solve_slab
  implicit none
  private
  public :: init_acoustic, sound_steps

  integer, parameter, public :: sound_steps_per_step = 6    ! a multiple of 6, so that each stage takes whole steps

  real(wp), parameter :: new_weight = 0.6_wp                ! past a half, to damp vertical sound waves
  real(wp), parameter :: old_weight = 1.0_wp - new_weight
  real(wp), parameter :: divergence_damping = 0.1_wp

  real(wp) :: dt_sound
  real(wp), allocatable :: exner_previous(:,:,:), exner_ahead(:,:,:)
  real(wp), allocatable :: rho_theta_face(:)
  real(wp), allocatable :: horizontal_stiffness(:), vertical_stiffness(:)   ! fall of exner for a unit of divergence
  real(wp), allocatable :: push(:)                                          ! fall of w for a unit jump of exner
  real(wp), allocatable :: lower(:), inverse_pivot(:), ratio(:)

contains

  ! The vertical matrix depends only on the base state, so it is factorised once.
  subroutine init_acoustic()
    real(wp) :: sound_speed_squared(nz), diagonal(2:nz), upper(2:nz), coupling
    integer :: k

    dt_sound = dt/sound_steps_per_step
    allocate (exner_previous(0:nx, 0:ny, nz), exner_ahead(0:nx, 0:ny, nz))
    allocate (push(2:nz), lower(2:nz), inverse_pivot(2:nz), ratio(2:nz))

    sound_speed_squared = cp/cv*r_dry*exner0*theta_v0
    rho_theta_face = rho0_face*theta_v0_face
    horizontal_stiffness = dt_sound*sound_speed_squared/(cp*theta_v0)
    vertical_stiffness = horizontal_stiffness*rdz/(rho0*theta_v0)

    do k = 2, nz
      push(k) = dt_sound*cp*theta_v0_face(k)*rdz_face(k)
      coupling = push(k)*new_weight**2
      lower(k) = -coupling*vertical_stiffness(k - 1)*rho_theta_face(k - 1)
      diagonal(k) = 1.0_wp + coupling*(vertical_stiffness(k) + vertical_stiffness(k - 1))*rho_theta_face(k)
      upper(k) = -coupling*vertical_stiffness(k)*rho_theta_face(k + 1)
    end do
    call factorise(lower, diagonal, upper, inverse_pivot, ratio)
  end subroutine init_acoustic

  ! Advances wind and pressure from the start of the step, under the slow tendencies.
  subroutine sound_steps(count)
    integer, intent(in) :: count
    integer :: n, j

    u = u_start
    v = v_start
    w = w_start
    exner = exner_start
    exner_previous = exner(0:nx, 0:ny, :)

    do n = 1, count
      call advance_horizontal_wind()
      call exchange(u, 1)
      call exchange(v, 1)
      do j = 1, ny
        call advance_slab(j)
      end do
      call exchange(exner, 1)
    end do
  end subroutine sound_steps

  ! Extrapolating the pressure damps the divergent part of the wind, which keeps the splitting stable.
  subroutine advance_horizontal_wind()
    real(wp) :: factor
    integer :: i, j, k

    exner_ahead = exner(0:nx, 0:ny, :) + divergence_damping*(exner(0:nx, 0:ny, :) - exner_previous)
    exner_previous = exner(0:nx, 0:ny, :)

    do k = 1, nz
      factor = cp*theta_v0(k)
      do j = 1, ny
        do i = 1, nx
          u(i, j, k) = u(i, j, k) &
                       + dt_sound*(u_tend(i, j, k) - factor*(exner_ahead(i, j, k) - exner_ahead(i - 1, j, k))*rdx)
          v(i, j, k) = v(i, j, k) &
                       + dt_sound*(v_tend(i, j, k) - factor*(exner_ahead(i, j, k) - exner_ahead(i, j - 1, k))*rdy)
        end do
      end do
    end do
  end subroutine advance_horizontal_wind

  ! Solves for w and the pressure together, in one row of columns.
  subroutine advance_slab(j)
    integer, intent(in) :: j
    real(wp) :: explicit(nx, nz), w_new(nx, 2:nz), spreading, stretching
    integer :: i, k

    do k = 1, nz
      do i = 1, nx
        spreading = (u(i + 1, j, k) - u(i, j, k))*rdx + (v(i, j + 1, k) - v(i, j, k))*rdy
        stretching = rho_theta_face(k + 1)*w(i, j, k + 1) - rho_theta_face(k)*w(i, j, k)
        explicit(i, k) = exner(i, j, k) + dt_sound*exner_tend(i, j, k) &
                         - horizontal_stiffness(k)*spreading - old_weight*vertical_stiffness(k)*stretching
      end do
    end do

    do k = 2, nz
      do i = 1, nx
        w_new(i, k) = w(i, j, k) + dt_sound*w_tend(i, j, k) &
                      - push(k)*(old_weight*(exner(i, j, k) - exner(i, j, k - 1)) &
                                 + new_weight*(explicit(i, k) - explicit(i, k - 1)))
      end do
    end do
    call solve_slab(lower, inverse_pivot, ratio, w_new)
    w(1:nx, j, 2:nz) = w_new

    do k = 1, nz
      do i = 1, nx
        stretching = rho_theta_face(k + 1)*w(i, j, k + 1) - rho_theta_face(k)*w(i, j, k)
        exner(i, j, k) = explicit(i, k) - new_weight*vertical_stiffness(k)*stretching
      end do
    end do
  end subroutine advance_slab

end module acoustic
