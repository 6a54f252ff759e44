rein_test_folder(DEVICES cpu gpu)
