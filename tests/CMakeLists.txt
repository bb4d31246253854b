# The test suites. Each folder registers its own.

add_library(fmk_test_support STATIC support/temp_folder.c)
fmk_target(fmk_test_support)
target_link_libraries(fmk_test_support PUBLIC fmk_cmocka)

# What the tsan preset builds.
add_custom_target(fmk_thread_tests)

# fmk_add_test(name SOURCES file... [LIBRARIES target...] [LABELS label...] [ARGS argument...])
# Builds a cmocka suite as the target `name`, and registers it under that name. In a cross build
# it runs under Wine. With the label `threads` it also runs under ThreadSanitizer.
function(fmk_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES;LABELS;ARGS")
    add_executable(${name} ${test_SOURCES})
    fmk_target(${name})
    target_link_libraries(${name} PRIVATE ${test_LIBRARIES} fmk_test_support)
    add_test(NAME ${name} COMMAND ${name} ${test_ARGS})
    set_tests_properties(${name} PROPERTIES LABELS "${test_LABELS}" TIMEOUT 300)
    if(threads IN_LIST test_LABELS)
        add_dependencies(fmk_thread_tests ${name})
    endif()
    if(CMAKE_CROSSCOMPILING)
        set_tests_properties(${name} PROPERTIES RESOURCE_LOCK wine)
    endif()
endfunction()

if(TARGET VkLayer_faultmark_rig)
    add_subdirectory(programs)
endif()
add_subdirectory(core)
add_subdirectory(report)
if(NOT WIN32)
    add_subdirectory(android)
    add_subdirectory(sim)
endif()
