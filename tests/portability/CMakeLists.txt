# Compiles each header alone, and links all of them from two files. `./dev portability` configures
# this for each compiler and each set of dependencies.
cmake_minimum_required(VERSION 3.21)
project(portability LANGUAGES CXX)

option(EACH_ALONE "Also compile each header alone" ON)
option(COMPILED "Compile them as for pleach::compiled, without their definitions" OFF)

cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../..)
add_subdirectory(${root} pleach)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${root}/include ${root}/include/*.hpp)
list(REMOVE_ITEM headers pleach/implementation.hpp)  # `./dev package` builds it
set(core_folders
  "detail|core|score|tree|measure|gate|critic|search|conformance|attribution/(exact|game_sampler)")
add_library(core_alone OBJECT EXCLUDE_FROM_ALL)
add_library(others_alone OBJECT EXCLUDE_FROM_ALL)
foreach(header IN LISTS headers)
  string(MAKE_C_IDENTIFIER ${header} name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "#include <${header}>\n")
  string(APPEND everything "#include <${header}>\n")
  file(STRINGS ${root}/include/${header} code REGEX "^[^#/]" LIMIT_COUNT 1)
  if(NOT code)  # it only includes others, which have their own turns
    continue()
  endif()
  if(header MATCHES "^pleach/(${core_folders})[/.]")
    target_sources(core_alone PRIVATE ${PROJECT_BINARY_DIR}/${name}.cpp)
  else()
    target_sources(others_alone PRIVATE ${PROJECT_BINARY_DIR}/${name}.cpp)
  endif()
endforeach()
target_link_libraries(core_alone PRIVATE pleach::core)
target_compile_options(core_alone PRIVATE -fno-exceptions -fno-rtti)
target_link_libraries(others_alone PRIVATE pleach::tune pleach::sqlite pleach::hip)
foreach(target core_alone others_alone)
  target_compile_definitions(${target} PRIVATE $<$<BOOL:${COMPILED}>:PLEACH_COMPILED>)
  if(EACH_ALONE)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL OFF)
  endif()
endforeach()

# Each file also holds a whole program, so that the templates are compiled too.
set(programs ${root}/tests/compatibility/programs)
file(CONFIGURE OUTPUT first.cpp CONTENT "${everything}#include \"${programs}/embed.cpp\"\n")
file(CONFIGURE OUTPUT second.cpp
  CONTENT "${everything}#define main study_main\n#include \"${programs}/study.cpp\"\n")
add_executable(two_files ${PROJECT_BINARY_DIR}/first.cpp ${PROJECT_BINARY_DIR}/second.cpp)
target_link_libraries(two_files PRIVATE pleach::tune pleach::sqlite pleach::hip)
add_custom_target(run ALL COMMAND two_files run)
