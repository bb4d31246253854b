# The test suites. Each folder registers its own.

add_library(fmk_test_support STATIC support/temp_folder.c)
fmk_target(fmk_test_support)
target_link_libraries(fmk_test_support PUBLIC fmk_cmocka)

# fmk_add_test(name SOURCES file... [LIBRARIES target...] [LABELS label...] [ARGS argument...])
# Builds a cmocka suite as the target `name`, and registers it under that name. In a cross build
# it runs under Wine.
function(fmk_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES;LABELS;ARGS")
    add_executable(${name} ${test_SOURCES})
    fmk_target(${name})
    target_link_libraries(${name} PRIVATE ${test_LIBRARIES} fmk_test_support)
    add_test(NAME ${name} COMMAND ${name} ${test_ARGS})
    set_tests_properties(${name} PROPERTIES LABELS "${test_LABELS}" TIMEOUT 300)
    if(CMAKE_CROSSCOMPILING)
        set_tests_properties(${name} PROPERTIES RESOURCE_LOCK wine)
    endif()
endfunction()

