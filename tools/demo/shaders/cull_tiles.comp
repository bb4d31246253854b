#version 460
/* Writes each screen tile's mask of lights. It trusts the address and the slot that it is given. */
#extension GL_EXT_buffer_reference : require

layout(local_size_x = 8, local_size_y = 8) in;

layout(buffer_reference, std430, buffer_reference_align = 4) buffer TileLists {
    uint light_masks[];
};

layout(push_constant) uniform Culling {
    TileLists tile_lists;
    uint sun_slot; /* where the tile that holds the sun keeps its mask */
};

void main()
{
    uint tile = gl_GlobalInvocationID.y * 32 + gl_GlobalInvocationID.x;
    uint slot = tile == 0 ? sun_slot : tile;
    tile_lists.light_masks[slot] = tile * 2654435761u;
}
