#version 460
/* Adds up the lights of each tile. */
#extension GL_EXT_buffer_reference : require

layout(local_size_x = 64) in;

layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words {
    uint words[];
};

layout(push_constant) uniform Shading {
    Words tile_lists;
    Words radiance;
};

void main()
{
    uint tile = gl_GlobalInvocationID.x;
    radiance.words[tile] = bitCount(tile_lists.words[tile]);
}
