#version 460
/* Runs a loop that cannot be folded away. Each material is a different pipeline. */

layout(constant_id = 0) const uint material = 0;

layout(push_constant) uniform Work {
    uint steps;
};

layout(location = 0) out vec4 color;

void main()
{
    float value = gl_FragCoord.x + float(material);
    for (uint i = 0; i < steps; i++) {
        value = value * 0.999 + 0.5;
    }
    color = vec4(fract(value));
}
