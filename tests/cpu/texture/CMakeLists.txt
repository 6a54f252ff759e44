rein_test_folder(DEVICES cpu gpu SOURCES cases.c groups.c run.c ../driver/raw.c)
