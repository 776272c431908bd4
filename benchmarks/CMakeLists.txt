find_package(benchmark CONFIG REQUIRED)

pleach_program(bench-campaign long_campaign.cpp)
target_link_libraries(bench-campaign PRIVATE benchmark::benchmark_main)

pleach_native_benchmark(bench-banzhaf banzhaf.cpp)
target_link_libraries(bench-banzhaf PRIVATE benchmark::benchmark_main)

pleach_native_benchmark(bench-estimators estimator_error.cpp)

pleach_program(bench-trace large_trace.cpp)
target_link_libraries(bench-trace PRIVATE benchmark::benchmark_main)

pleach_program(bench-tuner tuner.cpp)
pleach_program(bench-charged charged/main.cpp)
pleach_program(bench-kernels charged/kernels.cpp)
pleach_program(bench-rules charged/rules.cpp)
pleach_program(bench-tree tree/main.cpp)
foreach(name charged kernels rules tree)
  target_link_libraries(bench-${name} PRIVATE pleach::gzip)
endforeach()
pleach_program(bench-scale scale.cpp)
pleach_program(bench-shapes-charged shapes/charged.cpp)
pleach_program(bench-shapes shapes/table.cpp)
pleach_program(bench-live shapes/live.cpp)
pleach_program(bench-ranking shapes/ranking.cpp)
pleach_program(bench-selection real_agent/selection.cpp)
