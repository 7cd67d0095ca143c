# Turns the report's HTML page into a list of bytes that C can include.
set(page ${PROJECT_SOURCE_DIR}/src/report/formats/page.html)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} digits HEX)
string(REGEX REPLACE "(..)" "0x\\1,\n" bytes ${digits})
file(CONFIGURE OUTPUT generated/report_page.inc CONTENT ${bytes})
target_include_directories(tegula_core PRIVATE ${PROJECT_BINARY_DIR}/generated)
