! Grey radiation in one column: two streams in the long wave, and a direct beam in the short wave.
module radiation
  use constants
  use grid, only: nz, dz, latitude
  use tuning, only: vapour_absorption
  use thermodynamics, only: smooth_positive
  implicit none
  private
  public :: solar_zenith_cosine, radiate_column

  real(wp), parameter :: start_hour = 10.0_wp
  real(wp), parameter :: declination = 15.0_wp*pi/180.0_wp
  real(wp), parameter :: ground_albedo = 0.2_wp

  ! Mass absorption and scattering coefficients, m2/kg.
  real(wp), parameter :: dry_absorption = 8.0e-5_wp
  real(wp), parameter :: cloud_absorption = 80.0_wp
  real(wp), parameter :: solar_vapour_absorption = 3.0e-3_wp
  real(wp), parameter :: solar_cloud_backscatter = 10.0_wp

contains

  pure function solar_zenith_cosine(time) result(cosine)
    real(wp), intent(in) :: time
    real(wp) :: cosine
    real(wp) :: hour_angle

    hour_angle = 2.0_wp*pi*((start_hour - 12.0_wp)/24.0_wp + time/seconds_per_day)
    cosine = sin(latitude)*sin(declination) + cos(latitude)*cos(declination)*cos(hour_angle)
  end function solar_zenith_cosine

  ! Gives the warming of each layer in K/s, and the radiation that the ground absorbs in W/m2.
  subroutine radiate_column(temperature, density, qv, qc, skin, zenith_cosine, warming, into_ground)
    real(wp), intent(in) :: temperature(:), density(:), qv(:), qc(:)
    real(wp), intent(in) :: skin, zenith_cosine
    real(wp), intent(out) :: warming(:), into_ground
    real(wp), dimension(nz) :: air_path, vapour_path, cloud_path, absorbed

    air_path = density*dz
    vapour_path = air_path*qv
    cloud_path = air_path*smooth_positive(qc, 1.0e-6_wp)

    call long_wave(temperature, air_path, vapour_path, cloud_path, skin, absorbed, into_ground)
    if (zenith_cosine > 0.01_wp) call add_short_wave(vapour_path, cloud_path, zenith_cosine, absorbed, into_ground)
    warming = absorbed/(cp*air_path)
  end subroutine radiate_column

  subroutine long_wave(temperature, air_path, vapour_path, cloud_path, skin, absorbed, into_ground)
    real(wp), intent(in), dimension(nz) :: temperature, air_path, vapour_path, cloud_path
    real(wp), intent(in) :: skin
    real(wp), intent(out) :: absorbed(nz), into_ground
    real(wp) :: transmission(nz), emission(nz), up(nz + 1), down(nz + 1)
    integer :: k

    transmission = exp(-dry_absorption*air_path - vapour_absorption*vapour_path - cloud_absorption*cloud_path)
    emission = (1.0_wp - transmission)*stefan_boltzmann*temperature**4

    ! The stratosphere above the lid shines a little.
    down(nz + 1) = 0.1_wp*stefan_boltzmann*temperature(nz)**4
    do k = nz, 1, -1
      down(k) = down(k + 1)*transmission(k) + emission(k)
    end do

    up(1) = stefan_boltzmann*skin**4
    do k = 1, nz
      up(k + 1) = up(k)*transmission(k) + emission(k)
    end do

    absorbed = (up(1:nz) - up(2:nz + 1)) + (down(2:nz + 1) - down(1:nz))
    into_ground = down(1) - up(1)
  end subroutine long_wave

  ! What cloud or ground reflects leaves without being absorbed.
  subroutine add_short_wave(vapour_path, cloud_path, zenith_cosine, absorbed, into_ground)
    real(wp), intent(in) :: vapour_path(nz), cloud_path(nz), zenith_cosine
    real(wp), intent(inout) :: absorbed(nz), into_ground
    real(wp) :: beam, taken
    integer :: k

    beam = solar_constant*zenith_cosine
    do k = nz, 1, -1
      taken = beam*(1.0_wp - exp(-solar_vapour_absorption*vapour_path(k)/zenith_cosine))
      absorbed(k) = absorbed(k) + taken
      beam = (beam - taken)/(1.0_wp + solar_cloud_backscatter*cloud_path(k)/zenith_cosine)
    end do
    into_ground = into_ground + (1.0_wp - ground_albedo)*beam
  end subroutine add_short_wave

end module radiation
