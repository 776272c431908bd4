# The host stays C++17: pleach is linked privately to the adapter, so its standard goes no further.
add_library(llama-adapter STATIC adapter.cpp)
target_link_libraries(llama-adapter PRIVATE pleach::compiled llama)

add_executable(pleach-llama main.cpp engine.cpp)
set_target_properties(pleach-llama PROPERTIES CXX_STANDARD 17)
target_link_libraries(pleach-llama PRIVATE llama-adapter llama CLI11::CLI11)

pleach_settings(llama-adapter)
pleach_settings(pleach-llama)
