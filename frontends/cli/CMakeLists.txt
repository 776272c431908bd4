if(NOT TARGET CLI11::CLI11)
  find_package(CLI11 CONFIG REQUIRED)
endif()
if(NOT TARGET pleach::tune)
  message(FATAL_ERROR "The command line needs zlib and libcurl 7.68 or later")
endif()

pleach_program(pleach_cli main.cpp
  attribute.cpp gate.cpp metric.cpp onnx.cpp port.cpp profile.cpp referee.cpp replay.cpp replay_shapes.cpp
  report.cpp study.cpp tune.cpp)
pleach_embed(pleach_cli skill ${CMAKE_CURRENT_SOURCE_DIR}/skill)
target_link_libraries(pleach_cli PRIVATE CLI11::CLI11)
# The files share their headers, and leave all real work to the library.
set_target_properties(pleach_cli PROPERTIES OUTPUT_NAME pleach UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
pleach_optimise(-Og pleach_cli)
