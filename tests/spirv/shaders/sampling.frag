#version 460
// Accesses between an OpSampledImage and its use, and of types that can only be stored.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require

layout(buffer_reference) buffer Material { vec2 uv; f16vec2 tint; int8_t bias; };
layout(push_constant) uniform Draw { Material material; };
layout(binding = 0) uniform texture2D image;
layout(binding = 1) uniform sampler filtering;
layout(location = 0) out vec4 color;

void main()
{
    color = texture(sampler2D(image, filtering), material.uv);
    color.xy *= vec2(material.tint) + float(int(material.bias));
}
