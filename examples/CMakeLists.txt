find_package(CLI11 CONFIG REQUIRED)

# It links only the parts of pleach::compiled that it uses, so that a first look comes soon.
add_executable(pleach-demo demo/main.cpp demo/yardstick.cpp)
target_link_libraries(pleach-demo PRIVATE CLI11::CLI11
  pleach_part_search pleach_part_space pleach_part_attribution pleach_part_json pleach_part_records)
pleach_settings(pleach-demo NATIVE)

pleach_program(pleach-demo-shapes NATIVE demo/shapes.cpp)
pleach_program(pleach-quickstart quickstart.cpp)

# The spec builds this program itself. It is listed so that it is compiled and linted with the rest.
pleach_program(eigen-solve eigen_flags/solve.cpp)

foreach(name own_state own_critic own_gate own_surrogate)
  pleach_program(${name} compose/${name}.cpp)
endforeach()

add_subdirectory(xdna2)
if(TARGET pleach::hip)
  add_subdirectory(hip)
endif()

find_package(llama CONFIG QUIET)
if(llama_FOUND)
  add_subdirectory(llama)
endif()
