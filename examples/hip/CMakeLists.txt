pleach_program(pleach-hip main.cpp)
target_link_libraries(pleach-hip PRIVATE pleach::hip CLI11::CLI11)
pleach_optimise(-Og pleach-hip)  # it waits on compilers and devices
pleach_embed(pleach-hip hip_source ${PROJECT_SOURCE_DIR}/kernels/hip/source)

pleach_program(pleach-hip-one-kernel one_kernel.cpp)
target_link_libraries(pleach-hip-one-kernel PRIVATE pleach::hip)
