# The programs that guard the API, built against the working tree as a user's project would be.
cmake_minimum_required(VERSION 3.21)
project(pleach-compatibility LANGUAGES CXX)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
add_subdirectory(${root} pleach)
find_package(doctest CONFIG REQUIRED)
enable_testing()

set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-O0 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22)
  add_compile_options(-Wno-c2y-extensions)  # doctest uses __COUNTER__
endif()

add_executable(evaluator programs/evaluator.cpp)
target_link_libraries(evaluator PRIVATE pleach::pleach)

add_library(checks STATIC ../main.cpp)
target_link_libraries(checks PUBLIC doctest::doctest)
target_include_directories(checks PUBLIC ${root})
target_compile_definitions(checks PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  PLEACH_SOURCE_DIR="${root}" PLEACH_EVALUATOR="${PROJECT_BINARY_DIR}/evaluator")

# add_guards(LIBRARY NAME...). Each is a program of its own, so that it has only the headers that it
# names, and the smallest library that is documented to serve it.
function(add_guards library)
  foreach(name IN LISTS ARGN)
    add_executable(${name} programs/${name}.cpp)
    target_link_libraries(${name} PRIVATE ${library} checks)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 300)
  endforeach()
endfunction()
add_guards(pleach::core campaign critic enums_search events gates tree workers)
add_guards(pleach::pleach games long_runs processes spaces stages)
add_guards(pleach::gzip readers)
add_guards(pleach::http agents)
add_guards(pleach::tune enums_studies specs studies)
add_dependencies(stages evaluator)

if(TARGET pleach::hip)
  add_library(hip OBJECT programs/hip.cpp)
  target_link_libraries(hip PRIVATE pleach::hip)
else()
  message(WARNING "HIP is not installed, so its headers are not guarded")
endif()
