if(NOT LINUX OR NOT TARGET rein_cli)
  return()
endif()
rein_test_folder(SOURCES child.c pattern.c)
add_dependencies(limits_shared rein_cli)
if(REIN_SANITIZE)
  target_compile_definitions(limits_shared PRIVATE SANITIZED)
endif()

# Stands in for a library that somebody left in the working folder.
add_library(limits_planted MODULE planted.c)
add_dependencies(limits_files limits_planted)
