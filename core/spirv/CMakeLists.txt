# Reads SPIR-V, adds checks to it, and maps its instructions back to source. Needs core/base.

add_library(fmk_spirv OBJECT
    builder.c control.c extent.c identity.c module.c plan.c probes.c rewrite.c source.c)
fmk_target(fmk_spirv)
# A shader is rewritten only under a focus, but every shader gets its identity.
fmk_optimize_for_size(fmk_spirv "^(builder|control|extent|plan|probes|rewrite|source).c")
fmk_omit_unwind_tables(fmk_spirv ".")
target_link_libraries(fmk_spirv PRIVATE fmk_header_libraries)
