project('cylinder', 'c', 'cpp', 'fortran')

ad = dependency('adcc')
executable('cylinder_c', 'cylinder.c', dependencies: ad)
executable('cylinder_cpp', 'cylinder.cpp', dependencies: ad)
executable('cylinder_f90', 'cylinder.f90')
