# A project of its own, as yours would be: configure it with -DCMAKE_PREFIX_PATH=<an installed pleach>.
cmake_minimum_required(VERSION 3.21)
project(compose LANGUAGES CXX)

find_package(pleach CONFIG REQUIRED)

foreach(name own_state own_critic own_gate own_surrogate)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE pleach::compiled)
endforeach()
