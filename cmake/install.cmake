# What `cmake --install` gives. A wheel has only the shared library and the command, in its package.
if(SKBUILD)
  set_target_properties(tegula_cli PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS tegula tegula_cli DESTINATION tegula)
  return()
endif()

include(CMakePackageConfigHelpers)
set_target_properties(tegula PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_target_properties(tegula_cli PROPERTIES INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
install(TARGETS tegula tegula_static EXPORT tegula INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS tegula_cli)
install(DIRECTORY include/tegula TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tegula)
install(EXPORT tegula NAMESPACE tegula:: FILE tegulaConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(tegulaConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tegulaConfigVersion.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH up_to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
list(TRANSFORM private_libraries PREPEND -l OUTPUT_VARIABLE private_flags)
list(JOIN private_flags " " private_flags)
configure_file(cmake/tegula.pc.in tegula.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tegula.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
