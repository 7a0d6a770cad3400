! The prognostic fields, their values at the start of the step, and their tendencies.
module state
  use constants, only: wp
  use grid
  implicit none
  private
  public :: allocate_state, remember_state

  integer, parameter, public :: vapour = 1, cloud = 2, rain = 3, n_species = 3

  real(wp), public :: model_time                         ! seconds since the start

  real(wp), allocatable, dimension(:,:,:), public :: u, v, w
  real(wp), allocatable, dimension(:,:,:), public :: theta
  real(wp), allocatable, dimension(:,:,:), public :: exner   ! departure from the base state
  real(wp), allocatable, public :: q(:,:,:,:)                ! mixing ratios, by species

  real(wp), allocatable, dimension(:,:,:), public :: u_start, v_start, w_start, theta_start, exner_start
  real(wp), allocatable, public :: q_start(:,:,:,:)

  ! The slow tendencies of one Runge-Kutta stage.
  real(wp), allocatable, dimension(:,:,:), public :: u_tend, v_tend, w_tend, theta_tend, exner_tend
  real(wp), allocatable, public :: q_tend(:,:,:,:)

  ! Those of the physics and the mixing, which are held through all the stages.
  real(wp), allocatable, dimension(:,:,:), public :: u_held, v_held, w_held, theta_held
  real(wp), allocatable, public :: q_held(:,:,:,:)

  real(wp), allocatable, dimension(:,:), public :: skin_temperature, deep_temperature
  real(wp), allocatable, dimension(:,:), public :: soil_wetness
  real(wp), allocatable, dimension(:,:), public :: rainfall  ! kg/m2 since the start

contains

  subroutine allocate_state()
    allocate (u(ims:ime, jms:jme, nz), source=0.0_wp)
    allocate (w(ims:ime, jms:jme, nz + 1), source=0.0_wp)
    allocate (q(ims:ime, jms:jme, nz, n_species), source=0.0_wp)
    allocate (v, theta, exner, source=u)

    allocate (u_start, v_start, theta_start, exner_start, source=u)
    allocate (w_start, source=w)
    allocate (q_start, source=q)

    allocate (u_tend(nx, ny, nz), source=0.0_wp)
    allocate (w_tend(nx, ny, nz + 1), source=0.0_wp)
    allocate (q_tend(nx, ny, nz, n_species), source=0.0_wp)
    allocate (v_tend, theta_tend, exner_tend, source=u_tend)

    allocate (u_held, v_held, theta_held, source=u_tend)
    allocate (w_held, source=w_tend)
    allocate (q_held, source=q_tend)

    allocate (skin_temperature(nx, ny), deep_temperature(nx, ny))
    allocate (soil_wetness(nx, ny), rainfall(nx, ny))
  end subroutine allocate_state

  ! Every Runge-Kutta stage starts again from these.
  subroutine remember_state()
    u_start = u
    v_start = v
    w_start = w
    theta_start = theta
    exner_start = exner
    q_start = q
  end subroutine remember_state

end module state
