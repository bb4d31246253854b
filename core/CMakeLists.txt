# The backend-neutral core. Its parts are object libraries, so that each library we ship is whole.

if(WIN32)
    add_library(fmk_os OBJECT os/common.c os/windows.c os/windows_files.c os/windows_privacy.c)
    target_link_libraries(fmk_os PUBLIC advapi32)
else()
    find_package(Threads REQUIRED)
    add_library(fmk_os OBJECT os/common.c os/posix.c os/posix_files.c)
    target_link_libraries(fmk_os PUBLIC ${CMAKE_THREAD_LIBS_INIT} $<$<PLATFORM_ID:Android>:log>)
endif()
target_link_libraries(fmk_os PRIVATE fmk_header_libraries)
fmk_target(fmk_os)
