# Suites for core/.

fmk_add_test(os_test SOURCES os_test.c LIBRARIES fmk_os LABELS core threads)
if(NOT WIN32)
    fmk_add_test(os_posix_test SOURCES os_posix_test.c LIBRARIES fmk_os LABELS core)
endif()
