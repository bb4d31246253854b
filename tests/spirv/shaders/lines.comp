#version 460
// A loop in a module without device addresses, under a line directive.
layout(binding = 0) buffer Count { uint count; };

void main()
{
#line 500
    // before
    while (count != 0) { // the loop
        count--;
    }
}
