nan8_add_mutant(no_barrier CHIP gfx950 SOURCE hip/reduce/reduce.hip HEADER hip/reduce/features.hpp
  REPLACE "__syncthreads();  // every best key is known" WITH ""
  FAILS Segments.Graphs*)
nan8_add_mutant(last_tie_wins CHIP gfx942 SOURCE hip/reduce/reduce.hip HEADER hip/reduce/leader.hpp
  REPLACE "later.key > key" WITH "later.key >= key"
  FAILS Segments.Graphs*)
nan8_add_mutant(a_record_wins_a_tie CHIP gfx1201 SOURCE hip/reduce/reduce.hip HEADER hip/reduce/window.hpp
  REPLACE "earlier_key >= record_key" WITH "earlier_key > record_key"
  FAILS Segments.Balanced*)
nan8_add_mutant(a_lost_carry CHIP gfx1201 SOURCE hip/reduce/reduce.hip HEADER hip/reduce/carries.hpp
  REPLACE "first = cut.first + lanes" WITH "first = cut.first + 4 * lanes"
  FAILS Segments.AHubs*)
nan8_add_mutant(nan_payloads_count CHIP gfx942 SOURCE hip/reduce/reduce.hip HEADER hip/reduce/keys.hpp
  REPLACE "halves::add_saturating(raw, halves::both(uint16_t(shift_)))" WITH "halves::add(raw, halves::both(uint16_t(shift_)))"
  FAILS Axis.*)
nan8_add_mutant(bad_rows_pass_unseen CHIP gfx942 SOURCE hip/reduce/reduce.hip HEADER hip/reduce/shares.hpp
  REPLACE "if (!gathered.rows) return;" WITH "return;"
  FAILS Gather.*)
