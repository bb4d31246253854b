# Stands in for the NDK's toolchain, which Debian does not package. Clang compiles for Android with
# glibc's headers, and links with no system library, so the results can be inspected but not run.

set(CMAKE_SYSTEM_NAME Android)
set(CMAKE_SYSTEM_VERSION 1) # as the NDK's file does, to keep CMake from looking for an NDK
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(ANDROID TRUE)

set(CMAKE_C_COMPILER clang)
set(CMAKE_C_COMPILER_TARGET aarch64-linux-android26)
set(CMAKE_C_FLAGS_INIT "-nostdlibinc -isystem ${CMAKE_CURRENT_LIST_DIR}/include \
-isystem /usr/aarch64-linux-gnu/include -isystem /usr/include/android")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

file(WRITE ${CMAKE_BINARY_DIR}/empty/liblog.a "!<arch>\n")
file(WRITE ${CMAKE_BINARY_DIR}/empty/libdl.a "!<arch>\n")
set(CMAKE_SHARED_LINKER_FLAGS_INIT "-fuse-ld=lld -nostdlib -L${CMAKE_BINARY_DIR}/empty")
set(CMAKE_MODULE_LINKER_FLAGS_INIT ${CMAKE_SHARED_LINKER_FLAGS_INIT})

set(CMAKE_FIND_ROOT_PATH ${CMAKE_BINARY_DIR}/empty)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
