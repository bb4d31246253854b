/* What the calls of vk.h become under FMK_DISABLE. Do not include it yourself. */
#ifndef FAULTMARK_DISABLED_VK_H
#define FAULTMARK_DISABLED_VK_H

static inline PFN_vkGetInstanceProcAddr fmk_disabled_intercept(PFN_vkGetInstanceProcAddr next)
{
    return next;
}

#define fmk_vk_intercept fmk_disabled_intercept
#define fmk_vk_list(...) FMK_NEVER_LIST(fmk_vk_list(__VA_ARGS__))

#endif
