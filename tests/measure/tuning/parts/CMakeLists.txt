rein_test_folder()
