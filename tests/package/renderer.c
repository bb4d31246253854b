/* The demo's frame behind one call, so that a project outside the tree can link it. */
#include "tests/package/renderer.h"

#include "tools/demo/frame.h"

void renderer_crash(PFN_vkGetInstanceProcAddr get_proc_addr)
{
    const char *const extension = VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME;
    vkapp app;
    vkapp_open(&app, &(vkapp_config){.name = "game",
                                     .get_instance_proc_addr = get_proc_addr,
                                     .device_extensions = &extension,
                                     .device_extension_count = 1});
    demo_renderer renderer;
    demo_create(&renderer, &app);
    demo_plant_bug(&renderer, DEMO_BUG_OVERRUN);
    demo_record(&renderer, 1);
    VKAPP_CHECK(vkapp_submit_and_wait(&app, &app.graphics, &renderer.commands, 1));
    vkapp_fail("the shader did not fault");
}
