# Suites for core/.

fmk_add_test(os_test SOURCES os_test.c LIBRARIES fmk_os LABELS core threads)
if(NOT WIN32)
    fmk_add_test(os_posix_test SOURCES os_posix_test.c LIBRARIES fmk_os LABELS core)
endif()

add_library(fmk_plain_device STATIC plain_device.c)
fmk_target(fmk_plain_device)
target_link_libraries(fmk_plain_device PUBLIC fmk_core fmk_test_support)

fmk_add_test(dump_test SOURCES dump_test.c LIBRARIES fmk_plain_device LABELS core)
fmk_add_test(record_test SOURCES record_test.c LIBRARIES fmk_plain_device LABELS core threads)
fmk_add_test(runtime_test SOURCES runtime_test.c LIBRARIES fmk_plain_device LABELS core)
