#version 460
#extension GL_GOOGLE_include_directive : require
#include "work.glsl"

void main()
{
    if (gl_InstanceIndex == 1 && gl_VertexIndex < WORDS) {
        work(gl_VertexIndex);
    }
    gl_Position = vec4(0, 0, 0, 1);
}
