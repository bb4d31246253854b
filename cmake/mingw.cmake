# Toolchain for 64-bit Windows, from Debian 12. It gets its own compiler and libraries.

set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)

# The win32 variant, because the posix one links winpthread for _Thread_local.
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-win32)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
set(CMAKE_SHARED_LINKER_FLAGS_INIT -static)
set(CMAKE_MODULE_LINKER_FLAGS_INIT -static)

include(${CMAKE_CURRENT_LIST_DIR}/Cache.cmake)
fmk_cross_roots(mingw /usr/x86_64-w64-mingw32)

cmake_path(SET with_wine NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../tools/scripts/with-wine)
set(CMAKE_CROSSCOMPILING_EMULATOR ${with_wine} ${CMAKE_BINARY_DIR}/wine)
