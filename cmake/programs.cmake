# Settings for pleach's own programs. None of them reaches a user's targets.

# pleach_settings(TARGET [NATIVE])
function(pleach_settings name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NATIVE" "" "")
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} CXX_EXTENSIONS OFF)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${name} PRIVATE
    -Wall -Wextra -Wpedantic -Wconversion -Wshadow $<$<BOOL:${PLEACH_WERROR}>:-Werror>)
  if(arg_NATIVE AND PLEACH_NATIVE)
    target_compile_options(${name} PRIVATE -march=native)
    # GCC 12 warns inside its own AVX-512 intrinsics, which Eigen uses.
    target_compile_options(${name} PRIVATE
      "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-uninitialized>")
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 sees an overlap in "literal" + std::string (its bug 105329).
    target_compile_options(${name} PRIVATE -Wno-restrict)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22)
    # doctest and Google Benchmark use __COUNTER__.
    target_compile_options(${name} PRIVATE -Wno-c2y-extensions)
  endif()
  target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wcomma>)
  target_compile_definitions(${name} PRIVATE PLEACH_VERSION="${PROJECT_VERSION}")
  if(PLEACH_SANITIZE)
    target_compile_options(${name} PRIVATE -fsanitize=${PLEACH_SANITIZE} -fno-sanitize-recover=all)
    target_compile_definitions(${name} PRIVATE _GLIBCXX_ASSERTIONS)
    target_link_options(${name} PRIVATE -fsanitize=${PLEACH_SANITIZE})
  endif()
endfunction()

# pleach_program(NAME [NATIVE] SOURCES...)
function(pleach_program name)
  set(sources ${ARGN})
  list(REMOVE_ITEM sources NATIVE)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE pleach::compiled)
  pleach_settings(${name} ${ARGN})
endfunction()

# pleach_native_benchmark(NAME SOURCE): header-only, so that pleach's own loops suit this processor.
function(pleach_native_benchmark name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE pleach::pleach)
  pleach_settings(${name} NATIVE)
endfunction()

# pleach_optimise(LEVEL TARGET...): for code whose own speed matters less than its time to compile.
function(pleach_optimise level)
  if(NOT PLEACH_SANITIZE)
    foreach(name IN LISTS ARGN)
      target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:${level}>)
    endforeach()
  endif()
endfunction()
