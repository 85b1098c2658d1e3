nan8_add_mutant(cpu_wrong_sign_never_wins SOURCE host/cpu/reduce/reduce.cpp HEADER host/cpu/reduce/two_pass_search-inl.hpp
  REPLACE "best.key < key_of_zero_" WITH "false"
  FAILS Axis.TwoEdge*)
nan8_add_mutant(cpu_later_nan_wins SOURCE host/cpu/reduce/reduce.cpp HEADER host/cpu/simd/rules-inl.hpp
  REPLACE "hn::Min(raw_key(x), ceiling_)" WITH "raw_key(x)"
  FAILS Axis.*)
nan8_add_mutant(cpu_floats_tie_the_zeros_of_a_fold SOURCE host/cpu/reduce/reduce.cpp HEADER host/cpu/reduce/value_search-inl.hpp
  REPLACE "return orders_zeros_ &&" WITH "return !orders_zeros_ &&"
  FAILS Axis.AnEdgeValueTwice*)
nan8_add_mutant(cpu_a_lost_carry SOURCE host/cpu/reduce/reduce.cpp
  REPLACE "carry.merge(tail);" WITH "if (!ends_a_segment) carry.merge(tail);"
  FAILS Segments.*)
nan8_add_mutant(cpu_several_axes_taken_for_one SOURCE host/cpu/reduce/reduce.cpp HEADER host/cpu/reduce/lines-inl.hpp
  REPLACE "run.extent >= job_.segments.length" WITH "true"
  FAILS SeveralAxes.*)
nan8_add_mutant(cpu_a_pass_forgets_the_earlier_winner SOURCE host/cpu/reduce/reduce.cpp HEADER host/cpu/reduce/gathered_search-inl.hpp
  REPLACE "pass.is_first || row[i] >= 0" WITH "true"
  FAILS Gather.AHubs*)
nan8_add_mutant(cpu_a_row_past_the_table SOURCE host/cpu/reduce/reduce.cpp
  REPLACE ">= uint64_t(gathered.count)" WITH "> uint64_t(gathered.count)"
  FAILS Gather.BadRows*)

nan8_add_mutant(cpu_topk_later_tie_wins SOURCE host/cpu/topk/topk.cpp HEADER host/cpu/topk/counting-inl.hpp
  REPLACE "hn::Gt(lane, " WITH "hn::Lt(lane, "
  FAILS TopK.Ties*)
nan8_add_mutant(cpu_topk_ignored_nans_are_dropped SOURCE host/cpu/topk/topk.cpp HEADER host/cpu/topk/search-inl.hpp
  REPLACE "bar_ == rule_.floor ? rule_.bottom : bar_" WITH "bar_"
  FAILS TopK.Ties*)
nan8_add_mutant(cpu_topk_looks_ahead_too_boldly SOURCE host/cpu/topk/topk.cpp HEADER host/cpu/topk/search-inl.hpp
  REPLACE "bar_for(k_)" WITH "bar_for(k_ - 1)"
  FAILS TopK.EveryType*)
nan8_add_mutant(cpu_topk_skips_the_next_key SOURCE host/cpu/topk/topk.cpp HEADER host/cpu/topk/search-inl.hpp
  REPLACE "Key(worst + 1)" WITH "Key(worst + 2)"
  FAILS TopK.LongRows*)
nan8_add_mutant(cpu_topk_a_lost_chunk SOURCE host/cpu/topk/topk.cpp
  REPLACE "merged.merge(found);" WITH "if (thread > 0) merged.merge(found);"
  FAILS TopK.LongRows*)
nan8_add_mutant(cpu_topk_a_copy_too_short SOURCE host/cpu/topk/topk.cpp HEADER host/cpu/topk/rows-inl.hpp
  REPLACE "range.end > held_.end" WITH "false"
  FAILS TopK.RandomShapes*)
