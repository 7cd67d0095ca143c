file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(tegula_pjrt MODULE ${sources})
find_package(Threads REQUIRED)
target_link_libraries(tegula_pjrt PRIVATE tegula tegula_warnings Threads::Threads)
target_include_directories(tegula_pjrt PRIVATE ..)
set_target_properties(tegula_pjrt PROPERTIES SUFFIX .so INSTALL_RPATH $ORIGIN/..)
if(SKBUILD)
  install(TARGETS tegula_pjrt DESTINATION tegula/jax)
elseif(TEGULA_PYTHON)
  # Beside the Python sources, so that PYTHONPATH=python works.
  set_target_properties(tegula_pjrt PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/python/tegula/jax)
endif()
