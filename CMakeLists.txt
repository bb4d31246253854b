cmake_minimum_required(VERSION 3.21)
project(faultmark VERSION 0.1.0 LANGUAGES C DESCRIPTION "GPU crash breadcrumbs")

include(GNUInstallDirs)
include(cmake/Targets.cmake)

option(FAULTMARK_TOOLS "Build the faultmark command, the demo and the benchmarks"
       ${PROJECT_IS_TOP_LEVEL})
option(FAULTMARK_WERROR "Treat warnings as errors" OFF)
if(PROJECT_IS_TOP_LEVEL)
    include(CTest)
endif()

if(FAULTMARK_TOOLS)
    add_subdirectory(tools)
endif()
if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
    add_subdirectory(tests)
endif()
