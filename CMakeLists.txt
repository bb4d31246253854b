cmake_minimum_required(VERSION 3.21)
project(faultmark VERSION 0.1.0 LANGUAGES C DESCRIPTION "GPU crash breadcrumbs")

include(GNUInstallDirs)
include(cmake/Targets.cmake)

option(FAULTMARK_TOOLS "Build the faultmark command, the demo and the benchmarks"
       ${PROJECT_IS_TOP_LEVEL})
option(FAULTMARK_WERROR "Treat warnings as errors" OFF)
set(FAULTMARK_SANITIZER "" CACHE STRING "Tells the tests which sanitizer CMAKE_C_FLAGS turns on")
if(PROJECT_IS_TOP_LEVEL)
    include(CTest)
    set(FAULTMARK_TESTS ${BUILD_TESTING})
endif()
include(cmake/Dependencies.cmake)

if(FAULTMARK_TOOLS)
    add_subdirectory(tools)
endif()
if(FAULTMARK_TESTS)
    add_subdirectory(tests)
endif()
