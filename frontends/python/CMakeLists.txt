# What `pip install` builds: the module, the command line and the headers, for one wheel.
cmake_minimum_required(VERSION 3.21)
project(pleach_python LANGUAGES C CXX)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(pleach_ROOT)
  # An installed copy saves compiling the library again. Such a wheel needs the libraries that it does.
  find_package(pleach CONFIG REQUIRED)
  install(PROGRAMS ${pleach_ROOT}/bin/pleach DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
  include(self_contained.cmake)
  set(PLEACH_BUILD_CLI ON)
  add_subdirectory(../.. library EXCLUDE_FROM_ALL)
  set_target_properties(pleach_cli PROPERTIES EXCLUDE_FROM_ALL OFF)
  install(TARGETS pleach_cli DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()

# With its back end in a package of its own, one module serves every Python from 3.10 on.
nanobind_add_module(_core BACKEND_MODULE nanobind_backend NB_SUPPRESS_WARNINGS module/module.cpp)
target_link_libraries(_core PRIVATE pleach::compiled)
# It only converts values, and more optimisation would double its time to compile.
target_compile_options(_core PRIVATE -Og)

install(TARGETS _core DESTINATION pleach)
install(DIRECTORY ../../include/pleach DESTINATION pleach/include)
