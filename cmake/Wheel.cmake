# What a wheel needs beyond the usual installation. pyproject.toml has the rest.

# The notices of the libraries that it has linked statically, where Debian keeps them.
foreach(package libzstd1 liblz4-1 libjansson4 libxxhash0)
  if(EXISTS /usr/share/doc/${package}/copyright)
    install(FILES /usr/share/doc/${package}/copyright TYPE DOC RENAME copyright.${package})
  endif()
endforeach()

if(TARGET rein_drop_in)
  install(CODE "
    set(compiler [[${CMAKE_C_COMPILER}]])
    set(nm [[${CMAKE_NM}]])
    set(scratch [[${PROJECT_BINARY_DIR}/filter.c]])
    set(folder \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_LIBDIR}/rein/drop-in\")
    include([[${CMAKE_CURRENT_LIST_DIR}/WriteFilters.cmake]])")
endif()
