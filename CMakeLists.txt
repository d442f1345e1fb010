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

function(robreg_configure target)
  target_include_directories(${target} PRIVATE ${robreg_SOURCE_DIR}/cpp/src)
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${ROBREG_WERROR})
  if(NOT MSVC)
    # No fused multiply-add, so that every instruction set gives the same bits.
    target_compile_options(${target} PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math
                                             -Wall -Wextra -Wno-psabi)
  endif()
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/src/*.cpp)
add_library(robreg STATIC ${sources})
add_library(robreg::robreg ALIAS robreg)
robreg_configure(robreg)
set_target_properties(robreg PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_compile_features(robreg PUBLIC cxx_std_20)
target_compile_definitions(robreg PRIVATE BOOST_MATH_STANDALONE)
target_include_directories(robreg PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
                                         $<INSTALL_INTERFACE:include>)
target_include_directories(robreg SYSTEM PRIVATE ${BOOST_MATH_INCLUDE_DIR})
target_link_libraries(robreg PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> Threads::Threads)
if(OpenMP_CXX_FOUND)
  target_link_libraries(robreg PRIVATE OpenMP::OpenMP_CXX)
endif()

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

if(ROBREG_PYTHON)
  set(PYBIND11_FINDPYTHON ON)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB bindings CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${bindings})
  robreg_configure(_core)
  target_link_libraries(_core PRIVATE robreg)
  target_compile_definitions(_core PRIVATE ROBREG_VERSION="${full_version}")
  install(TARGETS _core LIBRARY DESTINATION .)
endif()

if(ROBREG_TESTS)
  enable_testing()
  add_subdirectory(tests/native)
endif()
