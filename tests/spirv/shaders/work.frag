#version 460
#extension GL_GOOGLE_include_directive : require
#include "work.glsl"

layout(location = 0) out vec4 color;

void main()
{
    const uvec2 pixel = uvec2(gl_FragCoord.xy);
    if (pixel.y == 3 && pixel.x < WORDS) {
        work(pixel.x);
    }
    color = vec4(dFdx(gl_FragCoord.x));
}
