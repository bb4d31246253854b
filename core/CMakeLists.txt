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

# Reading and judging.
add_library(fmk_reporter OBJECT
    base/buffer.c
    base/escape.c
    base/hash.c
    base/log.c
    dump/incident.c
    dump/packing.c
    dump/reader.c
    dump/writer.c
    report/api.c
    report/cause.c
    report/command.c
    report/notes.c
    report/outline.c
    report/proof.c
    report/signature.c
    report/suspects.c
    report/text.c
    report/text_context.c
    report/text_headline.c
    report/text_page.c
    report/text_tree.c
    report/timeline.c
    report/verdict.c
    report/waits.c)
fmk_target(fmk_reporter)
target_link_libraries(fmk_reporter PRIVATE fmk_header_libraries)

add_library(fmk_core STATIC)
fmk_target(fmk_core)
target_link_libraries(fmk_core PRIVATE fmk_os fmk_reporter)
