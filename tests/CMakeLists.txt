find_package(doctest CONFIG REQUIRED)

pleach_program(pleach-tests main.cpp)
target_link_libraries(pleach-tests PRIVATE doctest::doctest)
pleach_optimise(-Og pleach-tests)
if(NOT PLEACH_SANITIZE)  # there, the programs take minutes and are built only if asked for
  add_dependencies(pleach-tests pleach_cli pleach-xdna2)
endif()

# add_test_group(NAME LEVEL PREFIX...). Most of a test file's compile time goes on the headers, so
# files that share them compile as one. The linker keeps the first copy of an inline function, so
# the groups that compute come first.
function(add_test_group name level)
  list(TRANSFORM ARGN APPEND *_test.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(tests_${name} OBJECT ${sources})
  set_target_properties(tests_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(tests_${name} PRIVATE pleach::compiled doctest::doctest)
  target_compile_definitions(tests_${name} PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
    PLEACH_PROGRAM="${PROJECT_BINARY_DIR}/pleach" PLEACH_XDNA2="${PROJECT_BINARY_DIR}/pleach-xdna2"
    PLEACH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Some test the private classes of pleach::compiled, which have its own copy of Eigen.
  target_compile_definitions(tests_${name} PRIVATE Eigen=pleach_eigen)
  pleach_settings(tests_${name})
  pleach_optimise(${level} tests_${name})
  target_link_libraries(pleach-tests PRIVATE tests_${name})
endfunction()
add_test_group(space -O1 space/ dispatch/ tradeoff/ memory/ hip/ conformance/ docs/snippets)
add_test_group(games -O1 attribution/ credit/ study/ docs/games)
add_test_group(search -O1 search/ critic/ report/ agent/ skill/)
add_test_group(parts -O1 ./ core/ tree/ measure/ gate/ kernels/)
add_test_group(files -Og io/ exec/ spec/ referee/ cli/ slurm/ compatibility/)

# Each suite comes in two halves, and the long seeded one first, so that both cores stay busy. The
# suite "kernels" is left to `./dev kernels`.
set(brief --test-suite-exclude=statistics,kernels)
add_test(NAME statistics_space COMMAND pleach-tests --test-suite=statistics --source-file=*tests/space/*)
add_test(NAME statistics COMMAND pleach-tests --test-suite=statistics --source-file-exclude=*tests/space/*)
add_test(NAME behaviour_cli COMMAND pleach-tests ${brief} --source-file=*tests/cli/*)
add_test(NAME behaviour COMMAND pleach-tests ${brief} --source-file-exclude=*tests/cli/*)

function(add_misuse_test case message)
  add_test(NAME misuse_${case} COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -D${case} -DPLEACH_COMPILED
    -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/misuse/misuse.cpp)
  set_tests_properties(misuse_${case} PROPERTIES PASS_REGULAR_EXPRESSION "error[^\n]*${message}")
endfunction()
add_misuse_test(NO_MEASURE "a target needs a member measure")
add_misuse_test(BAD_CHECK "a target's check must take")
add_misuse_test(CHECK_OF_ERROR "a target's check must take")
add_misuse_test(OVERLOADED_CHECK "a target's check must take")
add_misuse_test(PRIVATE_CHECK "a target's check must take")
add_misuse_test(PRIVATE_POLICY "a critic policy's inspect must be public")
add_misuse_test(MISSPELT_HOOK "check_heldout")
add_misuse_test(MISSPELT_POLICY "reveiw")
add_misuse_test(NO_PROPOSE "a specialist needs a member propose")
add_misuse_test(NO_HOOK "a critic policy needs a member")
add_misuse_test(NO_HASH "a tree's state must be copyable")
add_misuse_test(NO_PREDICT "a surrogate needs a member")
add_misuse_test(BAD_TRAVERSAL "a traversal must be callable")
add_misuse_test(BAD_PRIORS "a prior model must be callable")
add_misuse_test(BAD_GATE "a gate must be callable")

# The tests link pleach::compiled, whose parts compile apart. Header-only, all definitions can meet
# in one file, where their private names must not clash.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.hpp)
list(FILTER headers EXCLUDE REGEX "/include/pleach/(hip/|detail/|.*/.*/|implementation)")
list(TRANSFORM headers REPLACE "(.+)" "#include \"\\1\"\n")
list(JOIN headers "" includes)
file(CONFIGURE OUTPUT all_headers.cpp CONTENT "${includes}")
add_test(NAME all_headers COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -DPLEACH_SQLITE
  "-I$<JOIN:$<TARGET_PROPERTY:pleach::tune,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
  all_headers.cpp COMMAND_EXPAND_LISTS)

add_test(NAME docs COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/docs/check.py)

# The tests of the parts that start threads, for ThreadSanitizer.
if(PLEACH_SANITIZE STREQUAL "thread")
  pleach_program(pleach-thread-tests main.cpp agent/specialists_test.cpp
    conformance/conformance_test.cpp attribution/estimators_test.cpp exec/local_pool_test.cpp
    dispatch/live_dispatch_test.cpp memory/knowledge_base_test.cpp study/study_test.cpp)
  target_link_libraries(pleach-thread-tests PRIVATE doctest::doctest)
  target_compile_definitions(pleach-thread-tests PRIVATE PLEACH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()

# Other tests compile these themselves. Listing them lets the linter find their flags.
add_library(pleach-lint-only OBJECT EXCLUDE_FROM_ALL misuse/misuse.cpp
  compatibility/programs/embed.cpp compatibility/programs/score.cpp compatibility/programs/study.cpp
  package/consumer/guest.cpp package/consumer/full.cpp
  ../examples/study/layer/layer.cpp ../examples/study/layer/harness.cpp
  ../examples/referee/index.cpp ../examples/referee/bench.cpp)
target_link_libraries(pleach-lint-only PRIVATE pleach::compiled)
target_include_directories(pleach-lint-only PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(pleach-lint-only PRIVATE PLEACH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_target_properties(pleach-lint-only PROPERTIES CXX_EXTENSIONS OFF)

# Sources that need a large package to link, but only its headers to be linted.
if(PLEACH_LINT_INCLUDES)
  file(GLOB llama_sources ${PROJECT_SOURCE_DIR}/examples/llama/*.cpp)
  target_sources(pleach-lint-only PRIVATE ${llama_sources})
  target_include_directories(pleach-lint-only SYSTEM PRIVATE ${PLEACH_LINT_INCLUDES})
endif()

if(PLEACH_FUZZ)
  pleach_program(pleach-fuzz fuzz/parsers.cpp)
  target_compile_options(pleach-fuzz PRIVATE -fsanitize=fuzzer)
  target_link_options(pleach-fuzz PRIVATE -fsanitize=fuzzer)
  target_compile_definitions(pleach-fuzz PRIVATE PLEACH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
else()
  target_sources(pleach-lint-only PRIVATE fuzz/parsers.cpp)
endif()

if(TARGET pleach::hip)
  pleach_program(pleach-hip-tests hip/runtime/runtime_test.cpp hip/runtime/matrix_test.cpp)
  target_link_libraries(pleach-hip-tests PRIVATE pleach::hip doctest::doctest)
  target_compile_definitions(pleach-hip-tests PRIVATE PLEACH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()

if(PLEACH_LINT_PYTHON_INCLUDES)
  add_library(pleach-lint-python OBJECT EXCLUDE_FROM_ALL
    ../frontends/python/module/module.cpp ../frontends/python/module/lazy_curl.cpp
    ../frontends/python/module/lazy_sqlite.cpp)
  target_link_libraries(pleach-lint-python PRIVATE pleach::compiled)
  target_include_directories(pleach-lint-python SYSTEM PRIVATE ${PLEACH_LINT_PYTHON_INCLUDES})
  pleach_settings(pleach-lint-python)
endif()
