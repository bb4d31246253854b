/* Writes a dump with one of each of a driver's findings, for the command's tests. */
#include <stdlib.h>

#include "core/os/os.h"
#include "tests/support/dump_builder.h"

int main(int argc, char **argv)
{
    /* Vulkan's header, as words, with "Game" after it. */
    const uint32_t binary[] = {56, 1,  0x13b5, 0xb8a2, 7, 0x03020100, 0,          0,
                               0,  56, 3,      0,      0, 0x403000,   0x656d6147, 0};
    const char message[] = "bad index %u\0\0\0\0\x2a\0\0";
    const struct {
        fmk_finding_row row;
        const void *text;
    } findings[] = {
        {{.kind = FMK_FINDING_VENDOR_BINARY, .value = sizeof binary, .text_bytes = sizeof binary},
         binary},
        {{.kind = FMK_FINDING_ABORT, .text_bytes = sizeof message}, message},
        {{.kind = FMK_FINDING_VENDOR, .value = 1, .extra = 2, .text_bytes = 4}, "\033[2J"},
        {{.kind = FMK_FINDING_INSTRUCTION, .detail = 9, .value = 0x40}, NULL},
        {{.kind = FMK_FINDING_MASKED_ADDRESS, .detail = FMK_ACCESS_READ, .value = 0x80}, NULL},
        {{.kind = FMK_FINDING_MEMORY_HEAP, .value = 3000, .extra = 1000}, NULL},
    };
    dump_builder builder;
    dump_start(&builder, FMK_TRIGGER_DEVICE_LOST);
    for (size_t i = 0; i < FMK_COUNT(findings); i++) {
        fmk_dump_write_finding(&builder.writer, &findings[i].row, findings[i].text);
    }
    fmk_buffer file = dump_finish(&builder);
    const bool written = argc == 2 && !fmk_os_write_file(argv[1], file.bytes, file.size);
    fmk_buffer_free(&file);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
