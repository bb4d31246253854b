#version 460
/* Runs a loop that cannot be folded away, and stores one word per thread. */
#extension GL_EXT_buffer_reference : require

layout(local_size_x = 64) in;

layout(buffer_reference, std430, buffer_reference_align = 4) buffer Results {
    float values[];
};

layout(push_constant) uniform Work {
    Results results;
    uint steps;
};

void main()
{
    float value = float(gl_GlobalInvocationID.x);
    for (uint i = 0; i < steps; i++) {
        value = value * 0.999 + 0.5;
    }
    results.values[gl_GlobalInvocationID.x] = value;
}
