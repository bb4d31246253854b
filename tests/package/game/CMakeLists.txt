# A project of someone else's. The test copies it out of the tree, with its renderer beside it.

cmake_minimum_required(VERSION 3.21)
project(game LANGUAGES ${LANGUAGES})

if(FAULTMARK_URL)
    include(FetchContent)
    FetchContent_Declare(faultmark GIT_REPOSITORY ${FAULTMARK_URL} GIT_TAG main)
    FetchContent_MakeAvailable(faultmark)
else()
    find_package(faultmark 0.1 REQUIRED)
endif()

set(C_source game.c)
set(CXX_source ${PROJECT_BINARY_DIR}/game.cpp)
file(CONFIGURE OUTPUT ${CXX_source} CONTENT "#include \"${PROJECT_SOURCE_DIR}/game.c\"\n")
set(static_libraries faultmark::vk faultmark::d3d12 faultmark::report)
set(shared_libraries faultmark::shared)

foreach(language ${LANGUAGES})
    foreach(kind static shared)
        set(game ${kind}_${language})
        add_executable(${game} ${${language}_source})
        target_compile_options(${game} PRIVATE -Wall -Wextra -Wpedantic -Werror)
        target_link_libraries(${game} PRIVATE
            ${${kind}_libraries} ${PROJECT_SOURCE_DIR}/../librenderer.so vulkan)
        install(TARGETS ${game})
    endforeach()
endforeach()
