#version 460
/* Does nothing, for workloads that measure the CPU. */

layout(local_size_x = 1) in;

void main()
{
}
