# Lets an install reuse the objects of the one before it.
#
# pip unpacks the build requirements in a new place each time, and scikit-build-core empties the top
# CMakeFiles folder. So their headers are copied to a fixed place, where an unchanged file keeps its
# date, and the targets are defined in a subdirectory.

function(robreg_keep_headers from folder)
  execute_process(COMMAND ${CMAKE_COMMAND} -E copy_directory_if_different
                          ${from}/${folder} ${kept_headers}/${folder}
                  COMMAND_ERROR_IS_FATAL ANY)
endfunction()

set(kept_headers ${PROJECT_BINARY_DIR}/headers)
get_target_property(eigen_headers Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
robreg_keep_headers(${eigen_headers} Eigen)
robreg_keep_headers(${BOOST_MATH_INCLUDE_DIR} boost/math)
robreg_keep_headers(${pybind11_INCLUDE_DIR} pybind11)
set_target_properties(Eigen3::Eigen pybind11::pybind11_headers
                      PROPERTIES INTERFACE_INCLUDE_DIRECTORIES ${kept_headers})
set(BOOST_MATH_INCLUDE_DIR ${kept_headers})

# Dates miss a new compiler, and sources unpacked over old ones. So a wheel is compiled again in
# full, by a change in each command, unless all of these are the same.
if(SKBUILD_STATE STREQUAL "wheel")
  set(inputs ${CMAKE_CXX_COMPILER_VERSION})
  file(GLOB_RECURSE files cpp/*.cpp cpp/*.hpp cpp/*.h)
  foreach(file IN LISTS files)
    file(SHA256 ${file} contents)
    string(SHA256 inputs "${inputs} ${contents}")
  endforeach()
  add_compile_definitions(ROBREG_INPUTS=${inputs})
endif()
