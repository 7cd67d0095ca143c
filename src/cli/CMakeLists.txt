file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(tegula_cli ${sources})
target_link_libraries(tegula_cli PRIVATE tegula tegula_warnings)
target_include_directories(tegula_cli PRIVATE ..)
set_target_properties(tegula_cli PROPERTIES
  OUTPUT_NAME tegula RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
