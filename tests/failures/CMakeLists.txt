# The product with its calls of libc and of the driver failing.

set(wrapped malloc calloc realloc free mmap64 munmap madvise pthread_create pthread_join
    open64 read write fsync flock ftruncate64 fstat64 lstat64 stat64 mkdir rename unlink
    posix_fallocate64 scandir64)

# Copies of the simulated GPU and the mock that call the real functions.
list(TRANSFORM wrapped REPLACE ".+" "--redefine-sym=\\0=__real_\\0" OUTPUT_VARIABLE renames)
foreach(library fmk_sim fmk_d3d12_mock)
    set(copy ${CMAKE_CURRENT_BINARY_DIR}/exempt_${library}.a)
    add_custom_command(OUTPUT ${copy} DEPENDS ${library} VERBATIM
        COMMAND ${CMAKE_OBJCOPY} ${renames} --redefine-sym=fmk_buffer_append=exempt_buffer_append
                --redefine-sym=fmk_buffer_reserve=exempt_buffer_reserve
                $<TARGET_FILE:${library}> ${copy})
    list(APPEND exempt ${copy})
endforeach()
add_custom_target(fmk_exempt_libraries DEPENDS ${exempt})

fmk_add_test(failures_test SOURCES d3d12.c failing.c failures_test.c outcome.c vulkan.c
    LIBRARIES ${exempt} fmk_plain_device fmk_vk fmk_d3d12 fmk_directx_headers fmk_header_libraries
    LABELS threads ARGS $<IF:${slow_build},7,1>)
add_dependencies(failures_test fmk_exempt_libraries)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
target_link_options(failures_test PRIVATE ${wrapped})
