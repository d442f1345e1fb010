cmake_minimum_required(VERSION 3.22...4.0)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9][^\"]*" full_version "${version_line}")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${full_version}")
project(robreg VERSION ${version} LANGUAGES CXX)

option(ROBREG_PYTHON "Build the Python extension" OFF)
option(ROBREG_OPENMP "Use OpenMP if the compiler has it" ON)
option(ROBREG_TESTS "Build the core's own tests, which need doctest" OFF)
option(ROBREG_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# The suffixes find the copies that pip installs as build requirements.
find_package(Eigen3 REQUIRED NO_MODULE PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
find_path(BOOST_MATH_INCLUDE_DIR boost/math/special_functions/beta.hpp
          PATH_SUFFIXES libboost_headers/include REQUIRED)
find_package(Threads REQUIRED)
set(OpenMP_CXX_FOUND FALSE)
if(ROBREG_OPENMP)
  find_package(OpenMP COMPONENTS CXX)
endif()
if(ROBREG_PYTHON)
  set(PYBIND11_FINDPYTHON ON)
  find_package(pybind11 CONFIG REQUIRED)
endif()

function(robreg_configure target)
  target_include_directories(${target} PRIVATE ${robreg_SOURCE_DIR}/cpp/src)
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${ROBREG_WERROR})
  if(NOT MSVC)
    # No fused multiply-add, so that every instruction set gives the same bits.
    target_compile_options(${target} PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math
                                             -Wall -Wextra -Wno-psabi)
  endif()
endfunction()

if(SKBUILD)
  include(cpp/cmake/reuse.cmake)
endif()
add_subdirectory(cpp)

include(CMakePackageConfigHelpers)
set(config_dir lib/cmake/robreg)
configure_package_config_file(cpp/cmake/robregConfig.cmake.in robregConfig.cmake
                              INSTALL_DESTINATION ${config_dir})
write_basic_package_version_file(robregConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS robreg EXPORT robregTargets ARCHIVE DESTINATION lib)
install(EXPORT robregTargets NAMESPACE robreg:: DESTINATION ${config_dir})
install(FILES ${PROJECT_BINARY_DIR}/robregConfig.cmake ${PROJECT_BINARY_DIR}/robregConfigVersion.cmake
        DESTINATION ${config_dir})
install(DIRECTORY cpp/include/ DESTINATION include)

if(ROBREG_TESTS)
  enable_testing()
  add_subdirectory(tests/native)
endif()
