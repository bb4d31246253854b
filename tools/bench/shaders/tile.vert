#version 460
/* One small triangle in a cell of an 8 by 8 grid. The first instance chooses the cell. */

void main()
{
    vec2 cell = vec2(gl_InstanceIndex & 7, (gl_InstanceIndex >> 3) & 7);
    vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
    gl_Position = vec4((cell + corner) / 4.0 - 1.0, 0.0, 1.0);
}
