add_executable(faultmark-demo frame.c main.c)
fmk_target(faultmark-demo)
target_link_libraries(faultmark-demo PRIVATE fmk_vkapp)
fmk_add_shaders(faultmark-demo DEBUG_INFO
    shaders/cull_tiles.comp shaders/gradient.frag shaders/shade.comp shaders/triangle.vert)
# Reports name the source line that recorded a command, in an optimized build too.
target_compile_options(faultmark-demo PRIVATE -g)
