# The headers, the manual, and the files for CMake and pkg-config. Each target installs itself.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/faultmark)

install(DIRECTORY include/faultmark TYPE INCLUDE)
# Laid out as in the source tree, so that the manual's links hold.
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC PATTERN *.in EXCLUDE)
install(EXPORT faultmark NAMESPACE faultmark:: FILE faultmark-config.cmake
        DESTINATION ${package_folder})
write_basic_package_version_file(faultmark-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/faultmark-config-version.cmake DESTINATION ${package_folder})

# Its paths count from the file itself, so that an installed tree can be moved.
function(fmk_pkg_config name description requires flags)
    file(RELATIVE_PATH prefix_from_here ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
         ${CMAKE_INSTALL_PREFIX})
    file(RELATIVE_PATH headers_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    configure_file(cmake/faultmark.pc.in pkgconfig/${name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/pkgconfig/${name}.pc
            DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

if(WIN32)
    set(system_flags -ladvapi32)
    set(d3d12_flags -lfaultmark_d3d12)
elseif(ANDROID)
    set(system_flags "-ldl -llog")
else()
    set(system_flags "-pthread -ldl")
endif()
fmk_pkg_config(faultmark "all of it, shared" "" -lfaultmark)
fmk_pkg_config(faultmark-report "reading dumps, static" "" "-lfaultmark_report ${system_flags}")
fmk_pkg_config(faultmark-vk "Vulkan, static" faultmark-report "-lfaultmark_vk -lfaultmark_core")
fmk_pkg_config(faultmark-d3d12 "Direct3D 12, static" faultmark-report
               "${d3d12_flags} -lfaultmark_core")
