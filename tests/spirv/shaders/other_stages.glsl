#version 460
#extension GL_GOOGLE_include_directive : require
#ifdef RAY
#extension GL_EXT_ray_tracing : require
#endif
#ifdef TASK
#extension GL_EXT_mesh_shader : require
#endif
#include "work.glsl"

// The stages that are only validated. None declares the inputs that name its invocation.
#if defined(TESC)
layout(vertices = 3) out;
#elif defined(TESE)
layout(triangles) in;
#elif defined(GEOM)
layout(points) in;
layout(points, max_vertices = 1) out;
#endif

void main()
{
    work(victim);
#ifdef TASK
    EmitMeshTasksEXT(1, 1, 1);
#endif
}
