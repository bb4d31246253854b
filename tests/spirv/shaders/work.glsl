// What every stage runs: each invocation updates its own word, and the victim may also misbehave.
// The tests find the lines by their comments.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#ifdef MEMORY_MODEL
#extension GL_KHR_memory_scope_semantics : require
#endif

const uint WORDS = 64;

layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(push_constant) uniform Job { uvec2 data; uvec2 wild; uint mode; uint victim; uint steps; };

uint misbehave(uint value)
{
    if (mode == 1) {
        Words(wild).at[2] = value; // wild write
    } else if (mode == 2) {
        value = Words(wild).at[2]; // wild read
    } else if (mode == 3) {
        value = atomicAdd(Words(wild).at[2], 1u); // wild atomic
    } else if (mode == 4) {
        Words(data).at[WORDS] = value; // overrun
    } else if (mode == 5) {
        for (uint i = 0; i < steps; i++) { // long loop
            value = value * 3u + Words(data).at[victim];
        }
    } else if (mode == 6) {
        for (uint i = 0; i < steps / 10u; i++) { // outer loop
            for (uint j = 0; j < mode + 2u; j++) {
                value = value * 3u + j;
            }
        }
    }
    return value;
}

void work(uint id)
{
    uint value = Words(data).at[id];
    if (id == victim) {
        value = misbehave(value);
    }
    Words(data).at[id] = value + 1u;
}
