cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

if(HOW STREQUAL "add_subdirectory")
  add_subdirectory(${FROM} pleach)
elseif(HOW STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(pleach GIT_REPOSITORY ${FROM} GIT_TAG main)
  FetchContent_MakeAvailable(pleach)
else()
  find_package(pleach 0.1 CONFIG REQUIRED PATHS ${FROM} NO_DEFAULT_PATH)
endif()
if(TARGET pleach_cli OR TARGET pleach-tests OR CMAKE_BUILD_TYPE)
  message(FATAL_ERROR "as a guest, pleach must add no program and leave the build type alone")
endif()

set(programs ${CMAKE_CURRENT_LIST_DIR}/../../compatibility/programs)
add_executable(score ${programs}/score.cpp)
target_link_libraries(score PRIVATE pleach::core)

add_executable(full full.cpp)
target_link_libraries(full PRIVATE pleach::pleach)
if(NOT TARGET pleach::compiled)
  message(FATAL_ERROR "each route must offer pleach::compiled")
endif()

# Header-only, these take a minute to compile, and would show nothing new by the other two routes.
if(HOW STREQUAL "find_package")
  add_executable(study ${programs}/study.cpp)
  target_link_libraries(study PRIVATE pleach::tune)

  add_executable(embed ${programs}/embed.cpp)
  target_link_libraries(embed PRIVATE pleach::pleach)

  # The strictest host that the core promises to serve.
  add_executable(guest guest.cpp)
  target_link_libraries(guest PRIVATE pleach::core)
  target_compile_options(guest PRIVATE -O1 -fno-exceptions -fno-rtti -ffast-math)
endif()
