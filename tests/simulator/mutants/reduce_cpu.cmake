nan8_add_mutant(cpu_wrong_sign_never_wins SOURCE host/cpu/reduce/reduce.cpp HEADER host/cpu/reduce/two_pass_search-inl.hpp
  REPLACE "best.key < key_of_zero_" WITH "false"
  FAILS Axis.TwoEdge*)
nan8_add_mutant(cpu_later_nan_wins SOURCE host/cpu/reduce/reduce.cpp HEADER host/cpu/simd/rules-inl.hpp
  REPLACE "hn::Min(raw_key(x), ceiling_)" WITH "raw_key(x)"
  FAILS Axis.*)
nan8_add_mutant(cpu_a_lost_carry SOURCE host/cpu/reduce/reduce.cpp
  REPLACE "carry.merge(tail);" WITH "if (!ends_a_segment) carry.merge(tail);"
  FAILS Segments.*)
nan8_add_mutant(cpu_several_axes_taken_for_one SOURCE host/cpu/reduce/reduce.cpp HEADER host/cpu/reduce/lines-inl.hpp
  REPLACE "run.extent >= job_.segments.length" WITH "true"
  FAILS SeveralAxes.*)
