# What only the software driver promises.
rein_test_folder(SOURCES ../raw.c)
