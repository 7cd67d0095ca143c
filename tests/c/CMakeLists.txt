pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Each <folder>/<name>_test.c is a program, linked with whatever it uses of support/.
file(GLOB_RECURSE support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC tegula_static tegula_settings PkgConfig::CMOCKA)

file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.c)
foreach(source ${tests})
  string(REGEX REPLACE "(.*)/(.*)\\.c" "\\1_\\2" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  if(source MATCHES "^(kernels|random)/")
    foreach(isa ${TEGULA_ISAS})
      add_test(NAME ${name}_${isa} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
      set_tests_properties(${name}_${isa} PROPERTIES ENVIRONMENT TEGULA_ISA=${isa})
    endforeach()
  else()
    add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endforeach()

add_executable(export_random_programs random/export.c)
target_link_libraries(export_random_programs PRIVATE test_support)

foreach(way optimised reference)
  add_test(NAME conformance_${way} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND sh tests/c/reference/conformance.sh $<TARGET_FILE:tegula_cli> ${way})
  set_tests_properties(conformance_${way} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
