# The same expectations hold for the software driver and for NVIDIA's.
rein_test_folder(DEVICES cpu gpu SOURCES raw.c)
