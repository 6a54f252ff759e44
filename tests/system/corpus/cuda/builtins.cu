// Kernels that use clang's own builtins and vector types, for clang alone.
#include "corpus.cuh"

KERNEL(warp_builtins) {
  u32 scan = x;
  for (int step = 1; step < 32; step *= 2) {
    u32 below = __nvvm_shfl_sync_up_i32(WHOLE_WARP, scan, step, 0);
    if (__nvvm_read_ptx_sreg_laneid() >= step) scan += below;
  }
  u32 peers = __nvvm_match_any_sync_i32(WHOLE_WARP, x % 4);
  results << scan << peers << __nvvm_redux_sync_umax(x, peers)
          << __nvvm_vote_ballot_sync(WHOLE_WARP, x & 1) << __nvvm_bar0_popc(x & 2)
          << __nvvm_read_ptx_sreg_lanemask_lt();
}

KERNEL(atomic_builtins) {
  __atomic_fetch_add(out, x, __ATOMIC_RELAXED);
  __atomic_fetch_sub((u64 *)out + 1, wide(in, t), __ATOMIC_RELAXED);
  __nvvm_atom_max_gen_i((int *)out + 4, x);
  __nvvm_atom_add_gen_f((float *)out + 5, float(x >> 24));
  while (__nvvm_atom_cas_gen_i((int *)out + 6, 0, 1)) {}
  __nvvm_membar_gl();
  *(volatile u32 *)(out + 7) = *(volatile u32 *)(out + 7) + x;
  __nvvm_membar_gl();
  __nvvm_atom_xchg_gen_i((int *)out + 6, 0);
}

KERNEL(integer_builtins) {
  u64 a = wide(in, t), b = wide(in, t + 1) >> x % 64, product;
  int sum;
  unsigned __int128 huge = (unsigned __int128)a * b + ((unsigned __int128)b << x % 64);
  results << __builtin_mul_overflow(a, b, &product) << product
          << __builtin_add_overflow(int(x), int(a), &sum) << sum << huge << huge - a
          << __builtin_bswap64(a) << __builtin_bitreverse16(x) << __builtin_rotateleft64(a, t)
          << __builtin_rotateright32(x, t) << __builtin_ctzll(b | 1ull << 63)
          << __builtin_parity(x) << short(x) / short(t + 1) << u8(x) % u8(t | 1) << i64(a) / 1000;
}

KERNEL(vector_types) {
  typedef signed char Bytes __attribute__((ext_vector_type(8)));
  typedef float Floats __attribute__((ext_vector_type(4)));
  typedef _Float16 Halves __attribute__((ext_vector_type(4)));
  Bytes a = ((const Bytes *)in)[t], b = ((const Bytes *)in)[t + 300];
  Floats real = __builtin_convertvector(a.lo, Floats);
  Halves half = __builtin_convertvector(b.hi, Halves);
  results << (a * b >> 2) << (a < b) << a.s76543210 << real.wzyx / (real.xxyy + 0.5f) << half * half
          << half + half.yxwz << __builtin_sqrtf(unit(x)) << __builtin_floor(x / 1000.0)
          << __builtin_fminf(real.x, real.y) << __builtin_copysignf(real.z, real.w);
}
