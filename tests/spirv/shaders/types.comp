#version 460
// Reads values of awkward types at `wild`, and writes what it got to the first word of `data`.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require

layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
struct Node { uint value; Words next[2]; };
layout(buffer_reference, std430) buffer Vector { uvec3 vector; };
layout(buffer_reference, std430) buffer Columns { mat2x3 matrix; };
layout(buffer_reference, std430, row_major) buffer Rows { mat2x3 matrix; };
layout(buffer_reference, std140) buffer Padded { uint array[3]; };
layout(buffer_reference, std430) buffer List { Node node; };
layout(push_constant) uniform Job { uvec2 data; uvec2 wild; uint mode; };

void main()
{
    uint value = 0;
    if (mode == 0) {
        const uvec3 vector = Vector(wild).vector;
        value = vector.z;
    } else if (mode == 1) {
        const mat2x3 matrix = Columns(wild).matrix;
        value = floatBitsToUint(matrix[1].z);
    } else if (mode == 2) {
        const mat2x3 matrix = Rows(wild).matrix;
        value = floatBitsToUint(matrix[1].z);
    } else if (mode == 3) {
        const vec3 column = Rows(wild).matrix[0];
        value = floatBitsToUint(column.z);
    } else if (mode == 4) {
        const uint array[3] = Padded(wild).array;
        value = array[2];
    } else if (mode == 5) {
        Node node = List(wild).node;
        value = uvec2(node.next[1]).y;
    }
    Words(data).at[0] = value;
}
