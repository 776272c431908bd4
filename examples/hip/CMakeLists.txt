pleach_program(pleach-hip main.cpp costs.cpp port.cpp shapes.cpp)
target_link_libraries(pleach-hip PRIVATE pleach::hip CLI11::CLI11)
# Most of it waits on compilers and devices, and shares its headers. The fit computes.
set_target_properties(pleach-hip PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
pleach_optimise(-Og pleach-hip)
set_source_files_properties(costs.cpp PROPERTIES COMPILE_OPTIONS -O2)
pleach_embed(pleach-hip hip_source ${PROJECT_SOURCE_DIR}/kernels/hip/source)

pleach_program(pleach-hip-one-kernel one_kernel.cpp)
target_link_libraries(pleach-hip-one-kernel PRIVATE pleach::hip)
