# Defines the library's dependencies so that a wheel needs only the C and C++ runtimes and zlib.
# Whatever the machine lacks, or has too old, is fetched. No other build of pleach downloads anything.
include(CheckSourceCompiles)
include(FetchContent)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# headers_of(NAME HEADER REPOSITORY TAG FOLDER [RECENT]): sets NAME_HEADERS to the folder that holds
# HEADER. The machine's own is taken if the preprocessor's condition RECENT holds for it.
function(headers_of name header repository tag folder)
  find_path(${name}_FOUND_IN ${header} PATH_SUFFIXES eigen3)
  set(usable ${${name}_FOUND_IN})
  if(usable AND ARGC GREATER 5)
    set(CMAKE_REQUIRED_INCLUDES ${${name}_FOUND_IN})
    set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
    check_source_compiles(CXX "#include <${header}>\n#if !(${ARGV5})\n#error too old\n#endif" ${name}_IS_RECENT)
    set(usable ${${name}_IS_RECENT})
  endif()
  if(usable)
    set(${name}_HEADERS ${${name}_FOUND_IN} PARENT_SCOPE)
  else()
    FetchContent_Declare(${name}
      GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON GIT_SUBMODULES "" SOURCE_SUBDIR none)
    FetchContent_MakeAvailable(${name})
    set(${name}_HEADERS ${${name}_SOURCE_DIR}/${folder} PARENT_SCOPE)
  endif()
endfunction()

# header_library(TARGET FOLDER)
function(header_library target folder)
  add_library(${target} INTERFACE IMPORTED GLOBAL)
  target_include_directories(${target} INTERFACE ${folder})
endfunction()

headers_of(eigen Eigen/Core https://gitlab.com/libeigen/eigen.git 3.4.0 .
  "EIGEN_VERSION_AT_LEAST(3, 4, 0)")
headers_of(fmt fmt/format.h https://github.com/fmtlib/fmt.git 11.1.4 include "FMT_VERSION >= 90000")
headers_of(json nlohmann/json.hpp https://github.com/nlohmann/json.git v3.11.3 include
  "NLOHMANN_JSON_VERSION_MAJOR * 100 + NLOHMANN_JSON_VERSION_MINOR >= 311")
headers_of(cli11 CLI/CLI.hpp https://github.com/CLIUtils/CLI11.git v2.4.2 include "CLI11_VERSION_MAJOR >= 2")
headers_of(curl curl/curl.h https://github.com/curl/curl.git curl-8_11_1 include
  "LIBCURL_VERSION_NUM >= 0x074400")
headers_of(zlib zlib.h https://github.com/madler/zlib.git v1.3.1 .)

header_library(Eigen3::Eigen ${eigen_HEADERS})
header_library(nlohmann_json::nlohmann_json ${json_HEADERS})
header_library(CLI11::CLI11 ${cli11_HEADERS})
header_library(fmt::fmt ${fmt_HEADERS})
target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)

if(EXISTS ${zlib_HEADERS}/inflate.c)
  file(GLOB zlib_sources ${zlib_HEADERS}/*.c)
  add_library(own_zlib STATIC ${zlib_sources})
  target_compile_definitions(own_zlib PRIVATE HAVE_UNISTD_H)
  target_include_directories(own_zlib SYSTEM PUBLIC ${zlib_HEADERS})
  add_library(ZLIB::ZLIB ALIAS own_zlib)
endif()

# lazy_library(NAME TARGET FOLDER): stands in for a library, and opens the system's at its first use.
function(lazy_library name target folder)
  add_library(lazy_${name} STATIC module/lazy_${name}.cpp)
  target_compile_features(lazy_${name} PRIVATE cxx_std_20)
  target_include_directories(lazy_${name} SYSTEM PUBLIC ${folder})
  target_link_libraries(lazy_${name} PRIVATE ${CMAKE_DL_LIBS})
  add_library(${target} ALIAS lazy_${name})
endfunction()

lazy_library(curl CURL::libcurl ${curl_HEADERS})

# SQLite's repository has no finished header to fetch. It is only for rocprofv3's database.
find_path(sqlite_HEADERS sqlite3.h)
if(sqlite_HEADERS)
  lazy_library(sqlite SQLite::SQLite3 ${sqlite_HEADERS})
endif()
