#version 460
#extension GL_GOOGLE_include_directive : require
#ifdef MEMORY_MODEL
#pragma use_vulkan_memory_model
#endif
#include "work.glsl"

layout(local_size_x = 16) in;

void main()
{
    work(gl_GlobalInvocationID.x);
    barrier();
}
