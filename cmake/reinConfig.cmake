# find_package(rein) gives the targets rein::rein, rein::static and rein::command, and the functions
# rein_add_kernels() and rein_embed().
include("${CMAKE_CURRENT_LIST_DIR}/reinTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/Embed.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/Kernels.cmake")
