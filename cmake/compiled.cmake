# pleach::compiled: the definitions in include/pleach/*/detail/*.ipp, built once. Nothing here is
# built unless something links it.

file(GLOB_RECURSE definitions CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include/pleach
  ${PROJECT_SOURCE_DIR}/include/pleach/*.ipp)

add_library(pleach_compiled STATIC EXCLUDE_FROM_ALL)
add_library(pleach::compiled ALIAS pleach_compiled)
set_target_properties(pleach_compiled PROPERTIES EXPORT_NAME compiled OUTPUT_NAME pleach)
target_compile_definitions(pleach_compiled INTERFACE PLEACH_COMPILED)
target_link_libraries(pleach_compiled PUBLIC pleach::pleach)

# pleach_part(NAME PATTERN LIBRARY...): one source file, of those definitions that match and that no
# earlier part took. Files that share headers compile together, which saves most of their time.
function(pleach_part name pattern)
  set(taken ${definitions})
  list(FILTER taken INCLUDE REGEX "${pattern}")
  list(REMOVE_ITEM definitions ${taken})
  set(definitions ${definitions} PARENT_SCOPE)
  list(TRANSFORM taken REPLACE "(.+)" "#include <pleach/\\1>\n")
  list(JOIN taken "" text)
  set(source ${PROJECT_BINARY_DIR}/compiled/${name}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "${text}")

  set(part pleach_part_${name})
  add_library(${part} OBJECT EXCLUDE_FROM_ALL ${source})
  set_target_properties(${part} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  # Eigen lays its types out by the instruction set, so this copy must not meet a program's own.
  target_compile_definitions(${part} PUBLIC PLEACH_COMPILED PRIVATE Eigen=pleach_eigen)
  target_compile_options(${part} PRIVATE -fno-semantic-interposition
    $<$<BOOL:${PLEACH_FUZZ}>:-fsanitize=fuzzer-no-link>)
  pleach_settings(${part})
  target_sources(pleach_compiled PRIVATE $<TARGET_OBJECTS:${part}>)
  foreach(library IN LISTS ARGN)
    if(TARGET ${library})
      target_link_libraries(${part} PUBLIC ${library})
      target_link_libraries(pleach_compiled PUBLIC ${library})
    endif()
  endforeach()
endfunction()

if(NOT TARGET pleach::gzip)
  list(FILTER definitions EXCLUDE REGEX "/(gzip|profile_file)\\.")
endif()
if(NOT TARGET pleach::tune)
  list(FILTER definitions EXCLUDE REGEX "^(spec|referee)/|/(chat_model|read_model|read_study|study_run|forecast|port)\\.")
endif()

pleach_part(search "^(core|tree|measure|gate|critic|search)/" pleach::core)
pleach_part(space "^(space|dispatch|tradeoff)/" pleach::pleach)
pleach_part(json "^io/detail/(json|settings_header)\\." pleach::pleach)
pleach_part(readers "^io/" pleach::pleach pleach::gzip pleach::sqlite)
# With what a report needs to read a pipeline and to show a patch.
pleach_part(records
  "^(memory|report)/|/(plots|text|pipeline_record|source_tree|diff|patch|process|system_probe)\\."
  pleach::pleach)
pleach_part(attribution "^(attribution|credit)/" pleach::pleach)
pleach_part(commands "." pleach::pleach pleach::tune)

# These wait on disks and on other programs, and more optimisation would only multiply their time
# to compile.
pleach_optimise(-Og pleach_part_records pleach_part_commands)
# These gain little from more.
pleach_optimise(-O1 pleach_part_search pleach_part_json pleach_part_readers)
