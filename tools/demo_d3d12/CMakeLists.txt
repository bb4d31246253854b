# The D3D12 demo. All but its `main` is a library, so that a test can run it on a patched device.

add_library(fmk_demo_d3d12 STATIC demo.c frame.c)
fmk_target(fmk_demo_d3d12)
target_link_libraries(fmk_demo_d3d12 PUBLIC fmk_d3d12 fmk_directx_headers d3d12 d3dcompiler)
# Reports name the source line that began a scope, in an optimized build too.
target_compile_options(fmk_demo_d3d12 PRIVATE -g)

add_executable(faultmark-demo-d3d12 main.c)
fmk_target(faultmark-demo-d3d12)
target_link_libraries(faultmark-demo-d3d12 PRIVATE fmk_demo_d3d12)
