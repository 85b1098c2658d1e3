/// Which GPUs a build accepts. tests/package checks that `native` is spelled out before this.
#include "hip/runtime/chips.hpp"

#include <gtest/gtest.h>

namespace {

using nan8::gpu_backend::has_code_for;

TEST(Chips, AreFoundAnywhereInTheList) {
  for (const char* gpu : {"gfx90a", "gfx942", "gfx1201"})
    EXPECT_TRUE(has_code_for("gfx90a, gfx942, gfx1201", gpu)) << gpu;
  EXPECT_FALSE(has_code_for("gfx90a, gfx942, gfx1201", "gfx950"));
}

TEST(Chips, PartOfANameIsNoMatch) {
  EXPECT_FALSE(has_code_for("gfx1100", "gfx110"));
  EXPECT_FALSE(has_code_for("gfx110", "gfx1100"));
  EXPECT_FALSE(has_code_for("gfx11-generic", "gfx110"));
  EXPECT_FALSE(has_code_for("gfx1100", ""));
}

TEST(Chips, AGenericTargetCoversItsOwnFamily) {
  EXPECT_TRUE(has_code_for("gfx11-generic", "gfx1151"));
  EXPECT_TRUE(has_code_for("gfx12-generic, gfx9-4-generic", "gfx950:sramecc+:xnack-"));
  EXPECT_FALSE(has_code_for("gfx11-generic", "gfx942"));
  EXPECT_FALSE(has_code_for("gfx9-generic", "gfx90a"));
  EXPECT_FALSE(has_code_for("gfx12-generic", "gfx1250"));
}

TEST(Chips, AFeatureThatTheCodeNamesMustMatch) {
  const char* gpu = "gfx942:sramecc+:xnack-";
  for (const char* built : {"gfx942", "gfx942:xnack-", "gfx942:xnack-:sramecc+",
                            "gfx942:xnack+, gfx942:xnack-", "gfx9-4-generic:xnack-"})
    EXPECT_TRUE(has_code_for(built, gpu)) << built;
  for (const char* built : {"gfx942:xnack+", "gfx942:sramecc-:xnack-", "gfx9-4-generic:xnack+",
                            "gfx942:xnack+, gfx90a:xnack-"})
    EXPECT_FALSE(has_code_for(built, gpu)) << built;
}

}  // namespace
