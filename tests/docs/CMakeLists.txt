miscue_add_tests(docs_tests docs_test.cpp)
