# The faultmark command.

add_library(fmk_cli_platform STATIC cli.c platform_$<IF:$<BOOL:${WIN32}>,windows,posix>.c)
fmk_target(fmk_cli_platform)
target_link_libraries(fmk_cli_platform PUBLIC fmk_core $<$<BOOL:${WIN32}>:shell32>)

add_library(fmk_checkup STATIC checkup.c json.c trial.c)
fmk_target(fmk_checkup)
target_link_libraries(fmk_checkup PUBLIC fmk_cli_platform fmk_jansson fmk_vk fmk_header_libraries)

add_subdirectory(html)

# All but `main` is a library, so that the fuzz targets can run the subcommands.
add_library(fmk_subcommands STATIC
    binaries.c
    doctor.c
    doctor_text.c
    extract.c
    html/page.c
    html/report.c
    html/rows.c
    html/triage.c
    input.c
    json/callers.c
    json/checks.c
    json/commands.c
    json/driver.c
    json/fault.c
    json/memo.c
    json/report.c
    json/tree.c
    layer.c
    report.c
    run.c
    sentry.c
    shader_lines.c
    symbols.c
    triage/claims.c
    triage/command.c
    triage/count.c
    triage/example.c
    triage/files.c
    triage/json.c
    triage/read.c
    triage/text.c
    triage/triage.c)
fmk_target(fmk_subcommands)
target_link_libraries(fmk_subcommands
    PUBLIC fmk_checkup fmk_cli_platform fmk_html_assets fmk_jansson fmk_logs)

# Relative, so that an installation can move.
set(manifest VkLayer_faultmark.json)
if(NOT WIN32)
    file(RELATIVE_PATH manifest ${CMAKE_INSTALL_FULL_BINDIR}
         ${CMAKE_INSTALL_FULL_DATADIR}/vulkan/explicit_layer.d/${manifest})
endif()
target_compile_definitions(fmk_subcommands PRIVATE FMK_MANIFEST_FROM_EXECUTABLE="${manifest}")

add_executable(faultmark main.c)
fmk_target(faultmark)
target_link_libraries(faultmark PRIVATE fmk_subcommands)
install(TARGETS faultmark)
if(NOT WIN32)
    configure_file(${PROJECT_SOURCE_DIR}/docs/faultmark.1.in faultmark.1 @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/faultmark.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
