# Warnings and sanitizers for every target of this project.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
if(REIN_WERROR)
  add_compile_options(-Werror)
endif()
if(REIN_SANITIZE)
  add_compile_options(-fsanitize=${REIN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${REIN_SANITIZE})
endif()
