! A synthetic network of profilers and ground stations, and the misfit of the state to what they report.
module observations
  use constants
  use grid
  use base_state
  use state
  use diagnostics
  implicit none
  private
  public :: init_observations, observation_misfit

  integer, parameter :: of_temperature = 1, of_u = 2, of_v = 3, of_humidity = 4
  integer, parameter :: of_pressure = 5, of_vapour_path = 6, of_rainfall = 7

  type :: observation
    integer :: quantity
    integer :: level
    real(wp) :: x, y          ! in cells, counted so that centres are whole numbers
    real(wp) :: value
    real(wp) :: error         ! standard deviation
  end type observation

  type(observation), allocatable :: reports(:)

contains

  ! Each report is the base state plus noise of the size of its error.
  subroutine init_observations()
    integer, parameter :: cells_per_station = 16
    real(wp) :: x, y
    integer :: stations, station, k, n

    stations = max(2, nx*ny/cells_per_station)
    allocate (reports(stations*(4*nz + 3)))

    n = 0
    do station = 1, stations
      ! Irrational strides scatter the stations evenly, and the same way under every compiler.
      x = 1.0_wp + (nx - 1)*modulo(station*0.7548776662_wp, 1.0_wp)
      y = 1.0_wp + (ny - 1)*modulo(station*0.5698402910_wp, 1.0_wp)
      do k = 1, nz
        call add_report(of_temperature, k, theta0(k)*exner0(k) + 0.5_wp, 1.0_wp)
        call add_report(of_u, k, u_geostrophic(k), 2.0_wp)
        call add_report(of_v, k, v_geostrophic(k), 2.0_wp)
        call add_report(of_humidity, k, qv0(k), 1.0e-4_wp + 0.1_wp*qv0(k))
      end do
      call add_report(of_pressure, 1, p_reference, 100.0_wp)
      call add_report(of_vapour_path, 1, sum(rho0*dz*qv0), 2.0_wp)
      call add_report(of_rainfall, 1, 0.5_wp, 0.5_wp)
    end do

  contains

    subroutine add_report(quantity, level, expected, error)
      integer, intent(in) :: quantity, level
      real(wp), intent(in) :: expected, error

      n = n + 1
      reports(n) = observation(quantity, level, x, y, expected + error*sin(2.4_wp*n), error)
    end subroutine add_report

  end subroutine init_observations

  function observation_misfit() result(misfit)
    real(wp) :: misfit
    integer :: n

    call diagnose()
    misfit = 0.0_wp
    do n = 1, size(reports)
      misfit = misfit + 0.5_wp*((model_equivalent(reports(n)) - reports(n)%value)/reports(n)%error)**2
    end do
  end function observation_misfit

  function model_equivalent(report) result(value)
    type(observation), intent(in) :: report
    real(wp) :: value

    associate (x => report%x, y => report%y, k => report%level)
      select case (report%quantity)
      case (of_temperature)
        value = bilinear(temperature(:, :, k), x, y)
      case (of_u)
        value = bilinear(u(1:, 1:, k), x + 0.5_wp, y)
      case (of_v)
        value = bilinear(v(1:, 1:, k), x, y + 0.5_wp)
      case (of_humidity)
        value = bilinear(q(1:, 1:, k, vapour), x, y)
      case (of_pressure)
        value = bilinear(surface_pressure, x, y)
      case (of_vapour_path)
        value = bilinear(water_path(:, :, vapour), x, y)
      case (of_rainfall)
        value = bilinear(rainfall, x, y)
      case default
        error stop 'unknown kind of observation'
      end select
    end associate
  end function model_equivalent

  pure function bilinear(field, x, y) result(value)
    real(wp), intent(in) :: field(:,:), x, y
    real(wp) :: value
    real(wp) :: east, north
    integer :: i, j

    i = floor(x)
    j = floor(y)
    east = x - i
    north = y - j
    value = (1.0_wp - north)*((1.0_wp - east)*field(i, j) + east*field(i + 1, j)) &
            + north*((1.0_wp - east)*field(i, j + 1) + east*field(i + 1, j + 1))
  end function bilinear

end module observations
