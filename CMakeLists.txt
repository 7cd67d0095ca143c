cmake_minimum_required(VERSION 4.4)
project(tegula VERSION 0.1.0 LANGUAGES C)

if(NOT (CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 16 OR
        CMAKE_C_COMPILER_ID STREQUAL "Clang" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 22))
  message(FATAL_ERROR "Tegula needs GCC 16 or Clang 22, or later, but ${CMAKE_C_COMPILER} is "
    "${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}. Set CC, and use a new build folder.")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
option(TEGULA_PYTHON "Build the Python extension, if Python and NumPy are found" ON)
option(TEGULA_TESTS "Build the C tests" ON)
option(TEGULA_WERROR "Treat warnings as errors" OFF)
option(TEGULA_SANITIZE "Build with the address and undefined-behaviour sanitizers; needs Clang" OFF)
option(TEGULA_FUZZ "Build the libFuzzer targets, with sanitizers; needs Clang" OFF)
set(TEGULA_SINGLE_ISA "" CACHE STRING "Build kernels for this instruction set alone")

if(TEGULA_SANITIZE OR TEGULA_FUZZ)
  set(TEGULA_PYTHON OFF)
  set(CMAKE_C_FLAGS_RELEASE "-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all")
  set_source_files_properties(src/base/scope.c src/runtime/memory_pool.c PROPERTIES
    COMPILE_DEFINITIONS TG_SANITIZE)
  # Unrolled kernels take minutes each to instrument in full, so they get only the bounds checks.
  set(KERNEL_FLAGS -fno-sanitize=undefined,fuzzer-no-link -fno-sanitize-address-use-after-scope
    -fsanitize-address-outline-instrumentation)
endif()
if(TEGULA_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

include(GNUInstallDirs)
find_package(OpenMP REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET sleef jansson)
set(private_libraries ${LIBRARIES_LIBRARIES} ${OpenMP_C_LIB_NAMES} ${CMAKE_DL_LIBS} m)

add_library(tegula_warnings INTERFACE)
target_compile_definitions(tegula_warnings INTERFACE _GNU_SOURCE)
target_compile_options(tegula_warnings INTERFACE
  -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
  $<$<BOOL:${TEGULA_WERROR}>:-Werror>)

add_library(tegula_settings INTERFACE)
target_include_directories(tegula_settings INTERFACE include src)
# Kernels ask for fused multiply-adds by name, so that the reference evaluator gets none.
target_compile_options(tegula_settings INTERFACE -ffp-contract=off -fno-math-errno)
# Unions are set through one member and read through a wider one. Clang zeroes the rest unasked.
target_compile_options(tegula_settings INTERFACE
  $<$<C_COMPILER_ID:GNU>:-fzero-init-padding-bits=all>)
target_link_libraries(tegula_settings INTERFACE
  tegula_warnings PkgConfig::LIBRARIES OpenMP::OpenMP_C ${CMAKE_DL_LIBS} m)

set(FLAGS_avx512 -mavx512f -mavx512vl -mavx512bw -mavx512dq -mfma -mf16c -mbmi2 -mprfchw)
set(FLAGS_avx2 -mavx2 -mfma -mf16c)
if(TEGULA_SINGLE_ISA)
  set(TEGULA_ISAS ${TEGULA_SINGLE_ISA})
  target_compile_definitions(tegula_settings INTERFACE TG_SINGLE_ISA=${TEGULA_SINGLE_ISA})
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(TEGULA_ISAS avx512 avx2 baseline)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(TEGULA_ISAS neon baseline)
else()
  set(TEGULA_ISAS baseline)
endif()

file(GLOB_RECURSE vector_sources CONFIGURE_DEPENDS src/kernels/vector/*.c)
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER core_sources EXCLUDE REGEX "/src/(kernels/vector|cli|pjrt)/")

add_library(tegula_core OBJECT ${core_sources})
target_link_libraries(tegula_core PRIVATE tegula_settings)
set(objects $<TARGET_OBJECTS:tegula_core>)
foreach(isa ${TEGULA_ISAS})
  add_library(tegula_${isa} OBJECT ${vector_sources})
  target_link_libraries(tegula_${isa} PRIVATE tegula_settings)
  target_compile_options(tegula_${isa} PRIVATE ${FLAGS_${isa}} ${KERNEL_FLAGS} -Wno-psabi)
  target_compile_definitions(tegula_${isa} PRIVATE TG_ISA_SUFFIX=${isa})
  list(APPEND objects $<TARGET_OBJECTS:tegula_${isa}>)
endforeach()

add_library(tegula_static STATIC ${objects})
set_target_properties(tegula_static PROPERTIES OUTPUT_NAME tegula)
target_link_libraries(tegula_static INTERFACE "$<INSTALL_INTERFACE:${private_libraries}>")
set_source_files_properties(src/api/library.c PROPERTIES
  COMPILE_DEFINITIONS TG_VERSION="${PROJECT_VERSION}")

add_library(tegula SHARED ${objects})
target_include_directories(tegula INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(tegula PRIVATE tegula_settings)

# The front ends, which see only the public API.
file(GLOB front_ends CONFIGURE_DEPENDS src/*/CMakeLists.txt python/CMakeLists.txt)
foreach(list_file ${front_ends})
  cmake_path(GET list_file PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

include(cmake/install.cmake)

if(TEGULA_TESTS)
  enable_testing()
  add_subdirectory(tests/c)
endif()
if(TEGULA_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
