nan8_add_mutant(extra_entries_are_listed_by_index CHIP gfx942 SOURCE hip/topk/topk.hip HEADER hip/topk/pool.hpp
  REPLACE "thin(by_column ? k_ :" WITH "thin(false ? k_ :"
  FAILS TopK.*)
nan8_add_mutant(the_sort_has_no_barrier CHIP gfx1201 SOURCE hip/topk/topk.hip HEADER hip/topk/pool.hpp
  REPLACE "> wave::size) __syncthreads()" WITH "> capacity_) __syncthreads()"
  FAILS TopK.LongRows*)
