# Toolchain for 64-bit Arm Linux, from Debian 12, with tests under qemu. It gets its own libraries.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER clang)
set(CMAKE_C_COMPILER_TARGET aarch64-linux-gnu)

include(${CMAKE_CURRENT_LIST_DIR}/Cache.cmake)
fmk_cross_roots(aarch64 /usr/aarch64-linux-gnu)

set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64)
