set(kernels ${PROJECT_SOURCE_DIR}/kernels/xdna2)

pleach_program(pleach-xdna2 NATIVE main.cpp costs.cpp deploy.cpp export.cpp)
target_link_libraries(pleach-xdna2 PRIVATE CLI11::CLI11 ${CMAKE_DL_LIBS})
# Only deploy.cpp and export.cpp compute for long. The others compile as one, without optimisation.
set_target_properties(pleach-xdna2 PROPERTIES UNITY_BUILD ON)
pleach_optimise(-O0 pleach-xdna2)
set_source_files_properties(deploy.cpp export.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
foreach(part model work skills)
  pleach_embed(pleach-xdna2 xdna2_${part} ${kernels}/${part})
endforeach()

# The program builds its workspace itself. This target holds it to the project's warnings.
add_library(xdna2-workspace OBJECT ${kernels}/work/dataflow.cpp)
target_compile_features(xdna2-workspace PRIVATE cxx_std_20)
target_include_directories(xdna2-workspace PRIVATE ${kernels}/model)
pleach_settings(xdna2-workspace)

# The cores' kernels, by the real compiler and against the real API.
find_program(PLEACH_PEANO clang++ PATHS ENV PEANO_INSTALL_DIR PATH_SUFFIXES bin NO_DEFAULT_PATH)
find_path(PLEACH_AIE_API aie_api/aie.hpp PATHS ENV MLIR_AIE_INSTALL_DIR PATH_SUFFIXES include NO_DEFAULT_PATH)
if(PLEACH_PEANO AND PLEACH_AIE_API)
  foreach(name matrix_kernels row_kernels zero_kernels)
    add_custom_command(OUTPUT ${name}.o DEPENDS ${kernels}/work/${name}.cpp
      COMMAND ${PLEACH_PEANO} --target=aie2p-none-unknown-elf -std=c++20 -O2 -DNDEBUG
        -I${PLEACH_AIE_API} -D__AIE_API_AIE_ADF_HPP__ -DAIE_API_EMULATE_BFLOAT16_MMUL_WITH_BFP16
        -c ${kernels}/work/${name}.cpp -o ${name}.o)
  endforeach()
  add_custom_target(xdna2-kernels ALL DEPENDS matrix_kernels.o row_kernels.o zero_kernels.o)
endif()
