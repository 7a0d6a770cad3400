cmake_minimum_required(VERSION 3.20)
find_package(adcc 0.1 REQUIRED)
project(cylinder C CXX Fortran)

foreach(language c cpp f90)
  add_executable(cylinder_${language} cylinder.${language})
  target_link_libraries(cylinder_${language} adcc::ad)
endforeach()
