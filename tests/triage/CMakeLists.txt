# Suites for triage and the Sentry envelope, on dumps from a simulated fleet.

add_executable(write_fleet game.c write_fleet.c)
fmk_target(write_fleet)
target_link_libraries(write_fleet PRIVATE fmk_vk_harness)

fmk_add_tool_test(triage_test triage_test.py)
fmk_add_tool_test(sentry_test sentry_test.py)
