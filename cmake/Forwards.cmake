# rein_write_forwards(FILE.def...) writes forwards.def into the current build folder: the RN_ENTRY
# rows of the files, each with its parameters' names as a fourth field. A function that passes its
# arguments on needs those, and the preprocessor cannot pick them out.
function(rein_write_forwards)
  set(forwards "")
  foreach(path ${ARGN})
    get_filename_component(path ${path} ABSOLUTE)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} text)
    string(REGEX MATCHALL "RN_ENTRY\\(cu[^()]*\\([^()]*\\)" entries "${text}")
    foreach(entry ${entries})
      string(REGEX MATCH "\\(([^()]*)\\)$" parameters "${entry}")
      string(REGEX REPLACE "[^,]*[ *]([a-z_]+)" "\\1" arguments "${CMAKE_MATCH_1}")
      string(REGEX REPLACE "^void$" "" arguments "${arguments}")
      string(APPEND forwards "${entry}, (${arguments}))\n")
    endforeach()
  endforeach()
  file(CONFIGURE OUTPUT forwards.def CONTENT "${forwards}")
endfunction()
