rein_test_folder(DEVICES cpu gpu SOURCES answers.c forms.c operands.c)
