# What `cpack` makes of an installation: a .deb and a .tar.gz, or for Windows a .zip.

string(TOLOWER ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} CPACK_SYSTEM_NAME)
set(CPACK_PACKAGE_VENDOR Faultmark)
set(CPACK_PACKAGE_CONTACT "The Faultmark project")
set(CPACK_PACKAGE_DESCRIPTION
"After a GPU hang, a lost device or the death of a process, Faultmark says which
command, pass, shader and resource are to blame. This package holds the command,
the Vulkan layer, and the libraries and headers for engines.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

if(WIN32)
    set(CPACK_GENERATOR ZIP)
elseif(EXISTS /etc/debian_version AND NOT CMAKE_CROSSCOMPILING)
    set(CPACK_GENERATOR DEB TGZ)
else()
    set(CPACK_GENERATOR TGZ)
endif()

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# The loader is opened at run time, so the binaries do not show it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libvulkan1)
# llvm-symbolizer gives source lines, and faultmark/vk.h includes Vulkan's header.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "llvm, libvulkan-dev")

include(CPack)
