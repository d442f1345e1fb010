cmake_minimum_required(VERSION 3.22...4.0)
project(robreg_examples LANGUAGES C CXX)

find_package(robreg CONFIG REQUIRED)

add_executable(slopes_cpp slopes.cpp)
target_link_libraries(slopes_cpp PRIVATE robreg::robreg)

add_executable(slopes_c slopes.c)
target_link_libraries(slopes_c PRIVATE robreg::robreg)

option(WITH_CYTHON "Also build the Cython module, which needs the Python package" OFF)
if(WITH_CYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  add_custom_command(
    OUTPUT slopes_cython.c
    COMMAND Python::Interpreter -m cython -3 ${CMAKE_CURRENT_SOURCE_DIR}/slopes_cython.pyx
            -o slopes_cython.c
    DEPENDS slopes_cython.pyx)
  python_add_library(slopes_cython MODULE WITH_SOABI slopes_cython.c)
  target_link_libraries(slopes_cython PRIVATE robreg::robreg)
endif()
