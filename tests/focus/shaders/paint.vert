#version 460
/* A triangle whose place and depth follow from its draw's number. */

layout(location = 0) flat out uint draw;

void main()
{
    draw = gl_InstanceIndex;
    vec3 scattered = fract(vec3(0.618, 0.414, 0.732) * float(draw));
    vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
    gl_Position = vec4(scattered.xy * 1.5 - 1.0 + corner * 0.5, scattered.z, 1.0);
}
