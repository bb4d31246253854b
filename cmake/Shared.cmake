# The one shared library, faultmark::shared. It holds every static one, so that a process has one
# recorder however many of its modules link it. It exports what the public headers declare.

set(headers faultmark.h report.h vk.h)
set(parts fmk_core)
if(WIN32)
    list(APPEND headers d3d12.h)
    list(APPEND parts fmk_d3d12)
endif()

set(exports)
foreach(header ${headers})
    set(header ${PROJECT_SOURCE_DIR}/include/faultmark/${header})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(READ ${header} text)
    string(REGEX MATCHALL "\nFMK_API [^(]*" declarations "${text}")
    list(TRANSFORM declarations REPLACE ".*[ *\n]" "")
    list(APPEND exports ${declarations})
endforeach()

add_library(fmk_shared SHARED $<TARGET_OBJECTS:fmk_vk>)
fmk_shared_object(fmk_shared)
fmk_library(fmk_shared shared)
target_link_libraries(fmk_shared PRIVATE ${parts} INTERFACE $<BUILD_INTERFACE:fmk_vulkan_headers>)
# With the prefix on Windows too, since the command's faultmark.pdb lies in the same folder.
set_target_properties(fmk_shared PROPERTIES PREFIX lib OUTPUT_NAME faultmark
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# Naming a function also makes the linker take it from its archive.
if(WIN32)
    list(JOIN exports "\n" exports)
    file(CONFIGURE OUTPUT faultmark.def CONTENT "EXPORTS\n${exports}\n")
    target_sources(fmk_shared PRIVATE ${PROJECT_BINARY_DIR}/faultmark.def)
else()
    file(CONFIGURE OUTPUT faultmark.map CONTENT "{ global: ${exports}; local: *; };\n")
    list(TRANSFORM exports PREPEND --undefined=)
    list(JOIN exports , exports)
    target_link_options(fmk_shared PRIVATE
        LINKER:${exports} LINKER:--version-script=${PROJECT_BINARY_DIR}/faultmark.map)
endif()
