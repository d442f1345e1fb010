find_package(doctest REQUIRED)
include(${doctest_DIR}/doctest.cmake)

file(GLOB tests CONFIGURE_DEPENDS *.cpp)
add_executable(native_tests ${tests})
robreg_configure(native_tests)
target_link_libraries(native_tests PRIVATE robreg doctest::doctest)
doctest_discover_tests(native_tests)
