# Before project(), find_package(adcc) makes adcc's commands the project's compilers, unless others have been chosen.
# Anywhere, it defines the target adcc::ad, which shows the headers to editors and linters.

get_filename_component(adcc_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(adcc_C_COMPILER "${adcc_PREFIX}/bin/adcc")
set(adcc_CXX_COMPILER "${adcc_PREFIX}/bin/adcxx")
set(adcc_Fortran_COMPILER "${adcc_PREFIX}/bin/adfc")

set(adcc_C_FROM_ENVIRONMENT "$ENV{CC}")
set(adcc_CXX_FROM_ENVIRONMENT "$ENV{CXX}")
set(adcc_Fortran_FROM_ENVIRONMENT "$ENV{FC}")

foreach(adcc_language C CXX Fortran)
  set(adcc_chosen "${CMAKE_${adcc_language}_COMPILER}")
  if(NOT adcc_chosen)
    set(adcc_chosen "${adcc_${adcc_language}_FROM_ENVIRONMENT}")
  endif()
  if(NOT adcc_chosen)
    set(CMAKE_${adcc_language}_COMPILER "${adcc_${adcc_language}_COMPILER}")
  elseif(NOT adcc_chosen MATCHES "(^|/)(adcc|adcxx|adfc)( |$)" AND NOT adcc_FIND_QUIETLY)
    message(WARNING "The ${adcc_language} compiler is ${adcc_chosen}. Unless that runs adcc, nothing "
                    "that it compiles can be differentiated. Call find_package(adcc) before project(), in a new build folder.")
  endif()
endforeach()

if(NOT TARGET adcc::ad)
  add_library(adcc::ad INTERFACE IMPORTED)
  set_target_properties(adcc::ad PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${adcc_PREFIX}/include/adcc"
    INTERFACE_LINK_LIBRARIES m)
endif()
