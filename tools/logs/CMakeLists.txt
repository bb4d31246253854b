# Text logs as a source of incidents, for the faultmark command.

add_library(fmk_logs STATIC
    adreno.c
    amdgpu.c
    clock.c
    dxgi.c
    events.c
    incident.c
    intel.c
    lines.c
    mali.c
    match.c
    nvidia.c
    reader.c
    system_$<IF:$<BOOL:${WIN32}>,windows,posix>.c
    tie.c
    unreal.c
    work.c)
fmk_target(fmk_logs)
target_link_libraries(fmk_logs PUBLIC fmk_report)
