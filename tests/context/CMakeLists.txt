# What surrounds a verdict: the context, call stacks, the Aftermath bridge and `faultmark doctor`.

if(FAULTMARK_TOOLS AND TARGET VkLayer_faultmark_rig)
    # The loader unloads drivers before leaks are looked for, and the demo must die of its fault.
    set(sanitizer_options ASAN_OPTIONS=detect_leaks=0:handle_segv=0)

    add_executable(careless careless.c)
    fmk_target(careless)
    target_link_libraries(careless PRIVATE fmk_vkapp fmk_vk)
    fmk_add_tool_test(context_test context_test.py)

    fmk_add_test(checkup_test SOURCES checkup_test.c LIBRARIES fmk_checkup fmk_sim)
    fmk_add_tool_test(doctor_test doctor_test.py)

    add_executable(careless_fixed careless.c)
    fmk_target(careless_fixed)
    target_link_libraries(careless_fixed PRIVATE fmk_vkapp fmk_vk)
    target_link_options(careless_fixed PRIVATE -no-pie)
    fmk_add_tool_test(stacks_test stacks_test.py)
    set_property(TEST context_test doctor_test stacks_test APPEND PROPERTY ENVIRONMENT ${sanitizer_options})
endif()
