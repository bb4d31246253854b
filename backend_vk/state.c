/* The state that later actions run with: pipelines and push constants. */
#include "backend_vk/commands.h"

static fmk_bind_point bind_point_of(VkPipelineBindPoint point)
{
    if (point <= VK_PIPELINE_BIND_POINT_COMPUTE) {
        return (fmk_bind_point)(FMK_BIND_GRAPHICS + point);
    }
    return point == VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR ? FMK_BIND_TRACE : FMK_BIND_NONE;
}

VKAPI_ATTR void VKAPI_CALL fmk_vk_CmdBindPipeline(VkCommandBuffer commandBuffer,
                                                  VkPipelineBindPoint pipelineBindPoint,
                                                  VkPipeline pipeline)
{
    fmk_vk_commands *commands = fmk_vk_commands_of(commandBuffer);
    fmk_list_bind(&commands->list, bind_point_of(pipelineBindPoint), FMK_VK_HANDLE(pipeline));
    commands->device->next.CmdBindPipeline(commandBuffer, pipelineBindPoint, pipeline);
}

VKAPI_ATTR void VKAPI_CALL fmk_vk_CmdPushConstants(VkCommandBuffer commandBuffer,
                                                   VkPipelineLayout layout,
                                                   VkShaderStageFlags stageFlags, uint32_t offset,
                                                   uint32_t size, const void *pValues)
{
    fmk_vk_commands *commands = fmk_vk_commands_of(commandBuffer);
    fmk_list_push(&commands->list, offset, pValues, size);
    commands->device->next.CmdPushConstants(commandBuffer, layout, stageFlags, offset, size,
                                            pValues);
}

#ifdef VK_VERSION_1_4
VKAPI_ATTR void VKAPI_CALL fmk_vk_CmdPushConstants2(VkCommandBuffer commandBuffer,
                                                    const VkPushConstantsInfo *pPushConstantsInfo)
{
    fmk_vk_commands *commands = fmk_vk_commands_of(commandBuffer);
    fmk_list_push(&commands->list, pPushConstantsInfo->offset, pPushConstantsInfo->pValues,
                  pPushConstantsInfo->size);
    commands->device->next.CmdPushConstants2(commandBuffer, pPushConstantsInfo);
}
#endif

#ifdef VK_EXT_descriptor_heap
VKAPI_ATTR void VKAPI_CALL fmk_vk_CmdPushDataEXT(VkCommandBuffer commandBuffer,
                                                 const VkPushDataInfoEXT *pPushDataInfo)
{
    fmk_vk_commands *commands = fmk_vk_commands_of(commandBuffer);
    fmk_list_push(&commands->list, pPushDataInfo->offset, pPushDataInfo->data.address,
                  (uint32_t)pPushDataInfo->data.size);
    commands->device->next.CmdPushDataEXT(commandBuffer, pPushDataInfo);
}
#endif
