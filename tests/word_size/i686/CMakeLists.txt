# The runtime and the program for 32-bit x86, where a 64-bit field is aligned to only four bytes.

cmake_minimum_required(VERSION 3.21)
project(word_size LANGUAGES C)

cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
add_subdirectory(${root} faultmark)

add_executable(word_size_program ../program.c ${root}/tests/core/busy.c)
target_include_directories(word_size_program PRIVATE ${root})
target_link_libraries(word_size_program PRIVATE fmk_vk fmk_header_libraries)
target_link_options(word_size_program PRIVATE -static)
