# The simulated GPU, the scripted application and the program generator, with their own tests.

find_package(Threads REQUIRED)

add_library(fmk_sim STATIC
    commands.c device.c fault.c gpu.c instance.c lists.c objects.c order.c queue.c schedule.c
    stages.c writes.c
    generate.c lane.c script_record.c script_setup.c script_submit.c truth.c)
fmk_target(fmk_sim)
target_link_libraries(fmk_sim PUBLIC fmk_header_libraries fmk_vulkan_headers Threads::Threads)

fmk_add_test(sim_order_test SOURCES order_test.c LIBRARIES fmk_sim)
fmk_add_test(sim_generate_test SOURCES generate_test.c LIBRARIES fmk_sim LABELS threads)
fmk_add_test(sim_violation_test SOURCES violation_test.c LIBRARIES fmk_sim)
fmk_add_test(sim_loss_test SOURCES loss_test.c LIBRARIES fmk_sim LABELS threads)
