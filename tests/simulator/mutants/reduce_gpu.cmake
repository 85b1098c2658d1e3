nan8_add_mutant(no_barrier CHIP gfx950 SOURCE hip/reduce/reduce.hip HEADER hip/reduce/window.hpp
  REPLACE "= records;\n    __syncthreads();" WITH "= records;" FAILS *Segments.Balanced*)
nan8_add_mutant(last_tie_wins CHIP gfx942 SOURCE hip/reduce/reduce.hip HEADER host/plan/reduce/job.hpp
  REPLACE "a.position < b.position" WITH "a.position > b.position"
  FAILS Cases.*)
nan8_add_mutant(a_lost_carry CHIP gfx1201 SOURCE hip/reduce/reduce.hip HEADER hip/reduce/carries.hpp
  REPLACE "first_share + worker.index" WITH "first_share + worker.index + 1"
  FAILS Segments.Balanced*)
