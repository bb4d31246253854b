add_subdirectory(faultmark)
