# Run on the installed `manual`. Of the sources, only the examples and the figures lie beside it, so a link to any
# other becomes its label and its path.
cmake_path(ABSOLUTE_PATH manual BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
file(GLOB pages "$ENV{DESTDIR}${manual}/*.md")
foreach(page IN LISTS pages)
  file(READ "${page}" text)
  string(REGEX REPLACE
    "\\[([^][]*)\\]\\(\\.\\./((frontends|include|kernels|tests)[^ )]*)( \"[^\"]*\")?\\)"
    "\\1 (`\\2` in the sources)" text "${text}")
  file(WRITE "${page}" "${text}")
endforeach()
