# find_package(rein) gives the targets rein::rein and rein::static, and the function rein_embed().
include("${CMAKE_CURRENT_LIST_DIR}/reinTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/Embed.cmake")
