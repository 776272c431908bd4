include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/pleach)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/pleach TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
  TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/benchmarks/README.md ${PROJECT_SOURCE_DIR}/benchmarks/search.md
  DESTINATION ${CMAKE_INSTALL_DOCDIR}/benchmarks)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC PATTERN *.py EXCLUDE)

install(CODE "set(manual \"${CMAKE_INSTALL_DOCDIR}/docs\")")
install(SCRIPT ${PROJECT_SOURCE_DIR}/cmake/unlink_sources.cmake)

# An export set for each target, so that pleach::core can be found where the other libraries are missing.
set(libraries core pleach gzip sqlite http tune hip)
if(PLEACH_INSTALL_COMPILED AND TARGET pleach_compiled)
  set_target_properties(pleach_compiled PROPERTIES EXCLUDE_FROM_ALL OFF)
  list(APPEND libraries compiled)
endif()
foreach(name IN LISTS libraries)
  if(TARGET pleach_${name})
    install(TARGETS pleach_${name} EXPORT pleach-${name})
    install(EXPORT pleach-${name} NAMESPACE pleach:: DESTINATION ${package_dir})
  endif()
endforeach()
if(TARGET pleach_cli)
  install(TARGETS pleach_cli)
endif()

write_basic_package_version_file(${PROJECT_BINARY_DIR}/pleach-config-version.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES
  ${PROJECT_BINARY_DIR}/pleach-config-version.cmake
  ${PROJECT_SOURCE_DIR}/cmake/pleach-config.cmake
  ${PROJECT_SOURCE_DIR}/cmake/dependencies.cmake
  DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_FILE_NAME pleach-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/" "${PROJECT_BINARY_DIR}/")
  include(CPack)
endif()
