! Warm rain in one column: condensation, the growth of rain from cloud, its evaporation and its fall.
! Advection leaves small negative amounts, so powers are taken of the positive part.
module microphysics
  use constants
  use grid, only: nz, dt, dz, rdz
  use base_state, only: rho0
  use tuning, only: autoconversion_rate, accretion_rate
  use thermodynamics
  implicit none
  private
  public :: warm_rain_column

  real(wp), parameter :: trace = 1.0e-6_wp                ! kg/kg that count as next to nothing
  real(wp), parameter :: cloud_threshold = 6.0e-4_wp      ! above which droplets coalesce
  real(wp), parameter :: humidity_spread = 0.005_wp       ! within a cell, relative to saturation
  real(wp), parameter :: fastest_fall = 14.0_wp           ! m/s

contains

  ! `fallen` is the rain that reaches the ground in this step, in kg/m2.
  subroutine warm_rain_column(exner, theta, qv, qc, qr, fallen)
    real(wp), intent(in) :: exner(:)
    real(wp), intent(inout) :: theta(:), qv(:), qc(:), qr(:)
    real(wp), intent(out) :: fallen
    real(wp) :: pressure(nz), temperature(nz)

    pressure = pressure_from_exner(exner)
    temperature = theta*exner

    call collect_cloud(qc, qr)
    call evaporate_rain(pressure, temperature, qv, qr)
    call adjust_to_saturation(pressure, temperature, qv, qc)
    call sediment(qr, fallen)

    theta = temperature/exner
  end subroutine warm_rain_column

  elemental subroutine collect_cloud(qc, qr)
    real(wp), intent(inout) :: qc, qr
    real(wp) :: coalescence, sweeping, converted

    coalescence = autoconversion_rate*smooth_positive(qc - cloud_threshold, 0.05_wp*cloud_threshold)
    sweeping = accretion_rate*smooth_positive(qr, trace)**0.875_wp

    ! Implicit in the cloud water, so that heavy rain cannot sweep out more than there is.
    converted = dt*(coalescence + sweeping*qc)/(1.0_wp + dt*sweeping)
    qc = qc - converted
    qr = qr + converted
  end subroutine collect_cloud

  subroutine evaporate_rain(pressure, temperature, qv, qr)
    real(wp), intent(in) :: pressure(:)
    real(wp), intent(inout) :: temperature(:), qv(:), qr(:)
    real(wp) :: q_sat, dryness, available, evaporated
    integer :: k

    do k = 1, nz
      q_sat = saturation_mixing_ratio(temperature(k), pressure(k))
      dryness = smooth_positive(1.0_wp - qv(k)/q_sat, 0.01_wp)
      available = smooth_positive(qr(k), trace)
      evaporated = qr(k)*smooth_min(dt*5.0e-4_wp*dryness*(rho0(k)*available)**0.65_wp/available, 1.0_wp)

      qr(k) = qr(k) - evaporated
      qv(k) = qv(k) + evaporated
      temperature(k) = temperature(k) - latent_heat/cp*evaporated
    end do
  end subroutine evaporate_rain

  ! Newton's method on the cloud water. The spread of humidity lets cloud form gradually near saturation.
  subroutine adjust_to_saturation(pressure, temperature, qv, qc)
    real(wp), intent(in) :: pressure(:)
    real(wp), intent(inout) :: temperature(:), qv(:), qc(:)
    integer, parameter :: iterations = 2
    real(wp) :: q_sat, excess, condensed
    integer :: k, iteration

    do k = 1, nz
      do iteration = 1, iterations
        q_sat = saturation_mixing_ratio(temperature(k), pressure(k))
        excess = (qv(k) - q_sat)/(1.0_wp + latent_heat/cp*saturation_slope(temperature(k), q_sat))
        condensed = smooth_positive(qc(k) + excess, humidity_spread*q_sat) - qc(k)

        qc(k) = qc(k) + condensed
        qv(k) = qv(k) - condensed
        temperature(k) = temperature(k) + latent_heat/cp*condensed
      end do
    end do
  end subroutine adjust_to_saturation

  ! Upwind, in as many parts as keep the fastest drops from crossing a layer.
  subroutine sediment(qr, fallen)
    real(wp), intent(inout) :: qr(:)
    real(wp), intent(out) :: fallen
    real(wp) :: speed(nz), flux(nz + 1), interval
    integer :: parts, part

    parts = ceiling(fastest_fall*dt/minval(dz))
    interval = dt/parts

    fallen = 0.0_wp
    flux(nz + 1) = 0.0_wp
    do part = 1, parts
      speed = min(fastest_fall, 14.0_wp*(rho0*smooth_positive(qr, trace))**0.135_wp*sqrt(rho0(1)/rho0))
      flux(1:nz) = rho0*qr*speed
      qr = qr + interval*(flux(2:nz + 1) - flux(1:nz))*rdz/rho0
      fallen = fallen + interval*flux(1)
    end do
  end subroutine sediment

end module microphysics
