#version 460
/* A translucent colour, so that every draw and their order show. One draw can write astray. */
#extension GL_EXT_buffer_reference : require

layout(buffer_reference, std430, buffer_reference_align = 4) buffer Word {
    uint value;
};

layout(push_constant) uniform Fault {
    Word wild;
    uint guilty_draw;
};

layout(location = 0) flat in uint draw;
layout(location = 0) out vec4 color;

void main()
{
    if (draw == guilty_draw) {
        wild.value = draw;
    }
    color = vec4(fract(vec3(0.13, 0.29, 0.47) * float(draw)), 0.5);
}
