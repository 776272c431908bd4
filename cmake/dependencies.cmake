# Finds what pleach::pleach links, and reuses the host's targets where it has them.
# Both the build and the installed package call this. Its arguments go to find_package.
macro(pleach_find_dependencies)
  if(NOT TARGET Eigen3::Eigen)
    # Asking for 3.4 would reject Eigen 5, and a version range would reject 3.4.0.
    find_package(Eigen3 CONFIG ${ARGN})
    if(Eigen3_FOUND AND Eigen3_VERSION VERSION_LESS 3.4)
      message(FATAL_ERROR "pleach needs Eigen 3.4 or later, and found ${Eigen3_VERSION}")
    endif()
  endif()
  if(NOT TARGET fmt::fmt)
    find_package(fmt CONFIG ${ARGN})
  endif()
  if(NOT TARGET nlohmann_json::nlohmann_json)
    find_package(nlohmann_json 3.11 CONFIG ${ARGN})
  endif()
  find_package(Threads ${ARGN})
  if(NOT TARGET ZLIB::ZLIB)
    find_package(ZLIB QUIET)  # only for pleach::gzip
  endif()
  if(NOT TARGET SQLite::SQLite3)
    find_package(SQLite3 QUIET)  # only for pleach::sqlite
  endif()
  if(NOT TARGET CURL::libcurl)
    find_package(CURL 7.68 QUIET)  # only for pleach::http
  endif()
  # Only for pleach::hip. hiprtc is in one library or another, by HIP's version.
  find_path(PLEACH_HIP_INCLUDE hip/hiprtc.h PATHS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include)
  find_library(PLEACH_HIP_LIBRARY amdhip64 PATHS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES lib)
  find_library(PLEACH_HIPRTC_LIBRARY NAMES hiprtc amdhip64 PATHS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES lib)
  if(PLEACH_HIP_INCLUDE AND PLEACH_HIP_LIBRARY AND NOT TARGET pleach_hip_runtime::runtime)
    add_library(pleach_hip_runtime::runtime INTERFACE IMPORTED)
    set_target_properties(pleach_hip_runtime::runtime PROPERTIES
      INTERFACE_INCLUDE_DIRECTORIES ${PLEACH_HIP_INCLUDE}
      INTERFACE_COMPILE_DEFINITIONS __HIP_PLATFORM_AMD__
      INTERFACE_LINK_LIBRARIES "${PLEACH_HIP_LIBRARY};${PLEACH_HIPRTC_LIBRARY};${CMAKE_DL_LIBS}")
  endif()
endmacro()
