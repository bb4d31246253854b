#version 460
/* One triangle with no vertex buffer, placed by push constants. */

layout(push_constant) uniform Placement {
    vec2 corner;
    float size;
    float depth;
};

layout(location = 0) out vec2 uv;

void main()
{
    uv = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
    gl_Position = vec4(corner + uv * size, depth, 1.0);
}
