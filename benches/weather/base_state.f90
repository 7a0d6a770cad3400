! The hydrostatic sounding about which the dynamics is written, and the geostrophic wind.
module base_state
  use constants
  use grid
  use thermodynamics
  implicit none
  private
  public :: init_base_state

  real(wp), parameter, public :: theta_ground = 298.0_wp
  real(wp), parameter :: tropopause = 11000.0_wp

  real(wp), allocatable, public :: theta0(:), qv0(:), theta_v0(:), exner0(:), rho0(:)
  real(wp), allocatable, public :: theta_v0_face(:), rho0_face(:)
  real(wp), allocatable, public :: u_geostrophic(:), v_geostrophic(:)

contains

  subroutine init_base_state()
    integer :: pass

    allocate (theta0(nz), qv0(nz), theta_v0(nz), exner0(nz), rho0(nz))
    allocate (theta_v0_face(nz + 1), rho0_face(nz + 1))
    allocate (u_geostrophic(nz), v_geostrophic(nz))

    theta0 = sounding_theta(z_centre)
    qv0 = 0.0_wp

    ! Humidity needs the pressure, which needs the humidity.
    do pass = 1, 5
      call integrate_hydrostatic()
      qv0 = sounding_humidity(z_centre)*saturation_mixing_ratio(theta0*exner0, pressure_from_exner(exner0))
    end do
    call integrate_hydrostatic()

    rho0 = pressure_from_exner(exner0)/(r_dry*theta_v0*exner0)
    call to_faces(rho0, rho0_face)

    u_geostrophic = 4.0_wp + 10.0_wp*tanh(z_centre/4000.0_wp)
    v_geostrophic = 2.0_wp + 3.0_wp*tanh(z_centre/2500.0_wp)
  end subroutine init_base_state

  subroutine integrate_hydrostatic()
    integer :: k

    theta_v0 = virtual_theta(theta0, qv0)
    call to_faces(theta_v0, theta_v0_face)

    exner0(1) = 1.0_wp - gravity*z_centre(1)/(cp*theta_v0(1))
    do k = 2, nz
      exner0(k) = exner0(k - 1) - gravity/(cp*theta_v0_face(k)*rdz_face(k))
    end do
  end subroutine integrate_hydrostatic

  subroutine to_faces(centre, face)
    real(wp), intent(in) :: centre(:)
    real(wp), intent(out) :: face(:)

    face(2:nz) = weight_above*centre(2:nz) + weight_below*centre(1:nz - 1)
    face(1) = 2.0_wp*centre(1) - face(2)
    face(nz + 1) = 2.0_wp*centre(nz) - face(nz)
  end subroutine to_faces

  ! Conditionally unstable below the tropopause, and strongly stable above it.
  elemental function sounding_theta(z) result(theta)
    real(wp), intent(in) :: z
    real(wp) :: theta

    theta = theta_ground + 4.2e-3_wp*z
    if (z > tropopause) theta = theta + 1.2e-2_wp*(z - tropopause)
  end function sounding_theta

  elemental function sounding_humidity(z) result(relative)
    real(wp), intent(in) :: z
    real(wp) :: relative

    relative = 0.25_wp + 0.63_wp*exp(-(z/5000.0_wp)**2)
  end function sounding_humidity

end module base_state
