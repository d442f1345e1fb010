file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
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

# Parsing the headers and instantiating their templates is most of the work for one file, so each
# layer compiles as one. Compiler caches and the tools that read the commands need plain files.
if(NOT CMAKE_CXX_COMPILER_LAUNCHER AND NOT CMAKE_EXPORT_COMPILE_COMMANDS)
  set_target_properties(robreg PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    string(REGEX REPLACE ".*/cpp/src/([a-z]+)/.*" "\\1" layer ${source})
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${layer})
  endforeach()
  target_precompile_headers(robreg PRIVATE <chrono> <functional> <map> <memory> <numeric>
                                           src/numeric/checks.hpp src/numeric/simd.hpp)
  # The two longest jobs, this and the bindings, start while the others wait for that header.
  set_source_files_properties(src/numeric/decompositions.cpp PROPERTIES
                              SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
endif()

if(ROBREG_PYTHON)
  file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${bindings})
  robreg_configure(_core)
  target_link_libraries(_core PRIVATE robreg)
  target_compile_definitions(_core PRIVATE ROBREG_VERSION="${full_version}")
  # They only pass arguments on, which -O3 makes no faster.
  if(NOT MSVC)
    target_compile_options(_core PRIVATE $<$<CONFIG:Release>:-O2>)
  endif()
  # As one file, because pybind11 itself takes longer to compile than any file's bindings.
  if(NOT CMAKE_EXPORT_COMPILE_COMMANDS)
    set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
  install(TARGETS _core LIBRARY DESTINATION .)
endif()
