# The OS layer's Android code, without an NDK: glibc's headers stand in for bionic's.

get_target_property(os_sources fmk_os SOURCES)
list(TRANSFORM os_sources PREPEND ${PROJECT_SOURCE_DIR}/core/)
set(liblog_headers /usr/include/android)

fmk_add_test(os_android_test SOURCES os_android_test.c ${os_sources}
             LIBRARIES fmk_header_libraries LABELS core)
target_compile_definitions(os_android_test PRIVATE __ANDROID__)
target_include_directories(os_android_test PRIVATE include)
target_include_directories(os_android_test SYSTEM PRIVATE ${liblog_headers})
target_link_options(os_android_test PRIVATE LINKER:--wrap=geteuid)

set(header_libraries $<TARGET_PROPERTY:fmk_header_libraries,INTERFACE_INCLUDE_DIRECTORIES>)
add_test(NAME os_compiles_for_android
         COMMAND clang --target=aarch64-linux-android26 -fsyntax-only -std=c11 -D_GNU_SOURCE
                 -Wall -Wextra -Wconversion -Werror -nostdlibinc
                 -isystem /usr/aarch64-linux-gnu/include -isystem ${liblog_headers}
                 "-isystem$<JOIN:${header_libraries},;-isystem>"
                 -I${CMAKE_CURRENT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR} ${os_sources}
         COMMAND_EXPAND_LISTS)
