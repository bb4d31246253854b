/* What a dump says of its surroundings, beyond the facts that are known at the start. */
#ifndef FMK_CORE_RUNTIME_CONTEXT_H
#define FMK_CORE_RUNTIME_CONTEXT_H

#include "core/record/device.h"

/* Keeps an error of a validation or debug layer, as one of the last few. Any thread may call it,
 * from inside any call to the driver. It does nothing while no recorder runs. */
void fmk_keep_layer_error(const char *text);
/* For the runtime: says where those errors go, or with null, that they go nowhere. */
void fmk_send_layer_errors_to(fmk_objects *objects);
void fmk_forget_layer_errors_in_child(void);

void fmk_device_set_pci_ids(fmk_device *device, uint32_t vendor_id, uint32_t device_id);

/* Adds the install id to a dump. The first dump makes the id, so a clean run leaves no file. */
void fmk_write_install_id(fmk_dump_writer *writer);

#endif
