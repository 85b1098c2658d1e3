#include <gtest/gtest.h>

/// ctest reports a run in which every test was skipped as skipped, and one with no test as failed.
int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  const testing::UnitTest& run = *testing::UnitTest::GetInstance();
  if (status != 0 || GTEST_FLAG_GET(list_tests)) return status;
  if (run.test_to_run_count() == 0) return EXIT_FAILURE;
  return run.successful_test_count() == 0 ? NAN8_SKIP_STATUS : EXIT_SUCCESS;
}
