# Reaches what tools/scripts/setup keeps outside the source tree. Only presets come this way.

# Runs the script for one set, and gives the folder that it filled.
function(fmk_set_up set folder_variable)
    execute_process(COMMAND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../tools/scripts/setup ${set}
                    COMMAND_ERROR_IS_FATAL ANY)
    set(cache "$ENV{XDG_CACHE_HOME}")
    if(NOT cache)
        set(cache "$ENV{HOME}/.cache")
    endif()
    set(${folder_variable} "${cache}/faultmark-deps/${set}" PARENT_SCOPE)
endfunction()
