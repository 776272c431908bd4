# find_package(pleach) gives pleach::core, pleach::pleach, and each opt-in target whose
# dependencies are found: pleach::gzip (zlib), pleach::http (libcurl), pleach::tune (both),
# pleach::sqlite and pleach::hip.
# It also gives pleach::compiled, if that was installed.
# find_package(pleach COMPONENTS core) gives only the first, and needs no other library.
include(${CMAKE_CURRENT_LIST_DIR}/pleach-core.cmake)
if(pleach_FIND_COMPONENTS STREQUAL "core" OR NOT EXISTS ${CMAKE_CURRENT_LIST_DIR}/pleach-pleach.cmake)
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
pleach_find_dependencies(QUIET)
if(TARGET Eigen3::Eigen AND TARGET fmt::fmt AND TARGET nlohmann_json::nlohmann_json)
  include(${CMAKE_CURRENT_LIST_DIR}/pleach-pleach.cmake)
  if(TARGET ZLIB::ZLIB)
    include(${CMAKE_CURRENT_LIST_DIR}/pleach-gzip.cmake OPTIONAL)
  endif()
  if(TARGET pleach::gzip AND TARGET SQLite::SQLite3)
    include(${CMAKE_CURRENT_LIST_DIR}/pleach-sqlite.cmake OPTIONAL)
  endif()
  if(TARGET CURL::libcurl)
    include(${CMAKE_CURRENT_LIST_DIR}/pleach-http.cmake OPTIONAL)
  endif()
  if(TARGET pleach::gzip AND TARGET pleach::http)
    include(${CMAKE_CURRENT_LIST_DIR}/pleach-tune.cmake)
  endif()
  # It holds all that could be built where it was installed, and needs the same libraries here.
  set(pleach_lacks FALSE)
  foreach(pleach_library gzip sqlite tune)
    if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/pleach-${pleach_library}.cmake AND NOT TARGET pleach::${pleach_library})
      set(pleach_lacks TRUE)
    endif()
  endforeach()
  if(NOT pleach_lacks)
    include(${CMAKE_CURRENT_LIST_DIR}/pleach-compiled.cmake OPTIONAL)
  endif()
  if(TARGET pleach_hip_runtime::runtime)
    include(${CMAKE_CURRENT_LIST_DIR}/pleach-hip.cmake OPTIONAL)
  endif()
else()
  set(pleach_FOUND FALSE)
  set(pleach_NOT_FOUND_MESSAGE "pleach::pleach needs Eigen3, fmt and nlohmann_json. "
    "Ask for COMPONENTS core to do without them.")
endif()
