nan8_add_mutant(a_moved_pack_repeats_elements CHIP gfx942 SOURCE hip/topk/topk.hip HEADER hip/topk/batch.hpp
  REPLACE "start + i - from >= count" WITH "start + i - begin >= end - begin"
  FAILS TopK.*)
nan8_add_mutant(the_pool_moves_unread_entries CHIP gfx1201 SOURCE hip/topk/topk.hip HEADER hip/topk/pool.hpp
  REPLACE "__syncthreads();  // no entry moves to a place that has yet to be read" WITH ""
  FAILS TopK.LongRows*)
