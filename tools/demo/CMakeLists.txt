# The frame is a library, so that tests can draw it too.
add_library(fmk_demo_frame STATIC frame.c)
fmk_target(fmk_demo_frame)
target_link_libraries(fmk_demo_frame PUBLIC fmk_vkapp)
fmk_add_shaders(fmk_demo_frame DEBUG_INFO
    shaders/cull_tiles.comp shaders/gradient.frag shaders/shade.comp shaders/triangle.vert)
# Reports name the source line that recorded a command, in an optimized build too.
target_compile_options(fmk_demo_frame PUBLIC -g)

add_executable(faultmark-demo main.c)
fmk_target(faultmark-demo)
target_link_libraries(faultmark-demo PRIVATE fmk_demo_frame)
