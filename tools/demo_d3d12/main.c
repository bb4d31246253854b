/* faultmark-demo-d3d12. */
#include "tools/demo_d3d12/demo.h"

int main(int argc, char **argv)
{
    return demo_run(argc, argv, NULL);
}
