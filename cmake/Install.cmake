# The headers and the CMake package. Each library and program installs itself.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/faultmark)

install(DIRECTORY include/faultmark TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT faultmark NAMESPACE faultmark:: FILE faultmark-config.cmake
        DESTINATION ${package_folder})
write_basic_package_version_file(faultmark-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/faultmark-config-version.cmake DESTINATION ${package_folder})
