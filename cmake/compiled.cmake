# pleach::compiled: the definitions in include/pleach/*/detail/*.ipp, built once. Nothing here is
# built unless something links it.

file(GLOB_RECURSE definitions CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include/pleach
  ${PROJECT_SOURCE_DIR}/include/pleach/*.ipp)

add_library(pleach_compiled STATIC EXCLUDE_FROM_ALL)
add_library(pleach::compiled ALIAS pleach_compiled)
set_target_properties(pleach_compiled PROPERTIES EXPORT_NAME compiled OUTPUT_NAME pleach)
target_compile_definitions(pleach_compiled INTERFACE PLEACH_COMPILED)
target_link_libraries(pleach_compiled PUBLIC pleach::pleach)

# pleach_part(NAME LIBRARY PATTERN): one source file, of those definitions that match and that no
# earlier part took. Files that share headers compile together, which saves most of their time.
macro(pleach_part name library pattern)
  set(taken ${definitions})
  list(FILTER taken INCLUDE REGEX "${pattern}")
  list(FILTER definitions EXCLUDE REGEX "${pattern}")
  if(TARGET ${library})
    list(TRANSFORM taken REPLACE "(.+)" "#include <pleach/\\1>\n")
    list(JOIN taken "" text)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/compiled/${name}.cpp CONTENT "${text}")
    add_library(pleach_part_${name} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/compiled/${name}.cpp)
    set_target_properties(pleach_part_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    # Eigen lays its types out by the instruction set, so this copy must not meet a program's own.
    target_compile_definitions(pleach_part_${name} PUBLIC PLEACH_COMPILED PRIVATE Eigen=pleach_eigen)
    target_compile_options(pleach_part_${name} PRIVATE -fno-semantic-interposition
      $<$<BOOL:${PLEACH_FUZZ}>:-fsanitize=fuzzer-no-link>)
    target_link_libraries(pleach_part_${name} PUBLIC ${library})
    pleach_settings(pleach_part_${name})
    target_sources(pleach_compiled PRIVATE $<TARGET_OBJECTS:pleach_part_${name}>)
    target_link_libraries(pleach_compiled PUBLIC ${library})
  endif()
endmacro()

pleach_part(search pleach::core "^(core|tree|measure|gate|critic|search)/")
pleach_part(space pleach::pleach "^space/")
pleach_part(attribution pleach::pleach "^(attribution|credit)/")
pleach_part(gzip pleach::gzip "/gzip")
pleach_part(readers pleach::pleach "^io/")
pleach_part(records pleach::pleach "^(memory|report)/|/(pipeline_record|source_tree|diff|patch|process|system_probe)\\.")
pleach_part(specs pleach::tune "^spec/|/(chat_model|read_model|read_study|study_run)\\.")
pleach_part(commands pleach::pleach ".")

# These wait on disks and on other programs, and more optimisation would only multiply their time
# to compile.
pleach_optimise(-Og pleach_part_records pleach_part_commands)
if(TARGET pleach_part_specs)
  pleach_optimise(-Og pleach_part_specs)
endif()
