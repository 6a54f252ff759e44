// C++ itself: calls, objects, the stack, the heap and variables. clang compiles this file too.
#include "corpus.cuh"

#ifdef __clang__
extern "C" __device__ void *malloc(unsigned long), free(void *);
__device__ void *operator new(unsigned long size) { return malloc(size); }
__device__ void operator delete(void *memory) noexcept { free(memory); }
extern "C" __device__ void __cxa_pure_virtual() { __builtin_trap(); }
#endif

struct Shape {
  __device__ virtual u32 measure(u32 scale) const = 0;
  __device__ virtual ~Shape() {}
};
struct Named {
  __device__ virtual u64 name() const { return letters; }
  u64 letters = 0x1122334455667788;
};
struct Square : Shape {
  u32 side;
  __device__ explicit Square(u32 length) : side(length) {}
  __device__ u32 measure(u32 scale) const override { return side * side * scale; }
};
struct Stack : Named, Shape {
  Shape *below;
  __device__ explicit Stack(Shape *shape) : below(shape) {}
  __device__ ~Stack() override { delete below; }
  __device__ u32 measure(u32 scale) const override { return below->measure(scale + 1) + name() % 97; }
};

KERNEL(virtual_calls) {
  Shape *shape = new Square(x);
  for (u32 i = 0; i < x % 4; i++) shape = new Stack(shape);
  results << shape->measure(t);
  delete shape;
}

// One thread allocates, and another of the block reads and frees.
KERNEL(heap_across_threads) {
  __shared__ u16 *lists[128];
  u32 length = 1 + x % 60;
  u16 *list = lists[threadIdx.x] = (u16 *)malloc(2 * length + 2);
  for (u32 i = 0; i <= length; i++) list[i] = i ? u16(in[t + i]) : length;
  __syncthreads();
  list = lists[127 - threadIdx.x];
  results << list[list[0]] << u32(u64(list) % 16);
  free(list), free(nullptr);
}

__device__ __noinline__ u32 odd_step(u32 depth, u32 *above);
__device__ __noinline__ u32 even_step(u32 depth, u32 *above) {
  u32 mine[2] = {*above * 3, depth};
  if (depth) *above += odd_step(depth - 1, &mine[*above & 1]);
  return mine[0] ^ mine[1];
}
__device__ __noinline__ u32 odd_step(u32 depth, u32 *above) {
  return depth ? even_step(depth - 1, above) + even_step(depth / 2, above) : 1;
}

__device__ __noinline__ u32 fold_with_barriers(u32 *cells, u32 width) {
  __syncthreads();
  if (width == 0) return cells[0];
  if (threadIdx.x < width) cells[threadIdx.x] += cells[threadIdx.x + width];
  return fold_with_barriers(cells, width / 2) * 3 + width;
}

KERNEL(recursion) {
  __shared__ u32 cells[32];
  results << even_step(x % 5, &x) << x;
  if (threadIdx.x < 32) cells[threadIdx.x] = x;
  results << fold_with_barriers(cells, 16);
}

__device__ u32 twice(u32 a) { return 2 * a; }
__device__ u32 flipped(u32 a) { return ~a; }
__device__ u32 rotated(u32 a) { return a << 7 | a >> 25; }
__device__ u32 (*steps[])(u32) = {twice, flipped, rotated, nullptr};

struct Counter {
  u32 count;
  __device__ u32 up(u32 by) { return count += by; }
  __device__ u32 down(u32 by) { return count -= by; }
};

KERNEL(function_pointers) {
  for (u32 i = 0; i < 6; i++)
    if (auto step = steps[x >> 2 * i & 3]) x = step(x) + i;
  Counter counter{t};
  u32 (Counter::*volatile method)(u32) = x & 8 ? &Counter::up : &Counter::down;
  auto twice_over = [&](auto call) { return call(x), call(t); };
  results << twice_over([&](u32 by) { return (counter.*method)(by); }) << (steps[x % 3] == flipped);
}

KERNEL(bytecode_machine) {
  u32 stack[8] = {x, t}, top = 1;
  for (u32 counter = t, fuel = 60; fuel; fuel--) {
    u32 word = in[counter++ % WORDS], &cell = stack[top % 8];
    switch (word % 13) {
    case 0: stack[++top % 8] = word; break;
    case 1: stack[--top % 8] += cell; break;
    case 2: cell *= word; // falls through
    case 3: cell ^= cell >> 9; break;
    case 4: counter += cell % 16; continue;
    case 5: cell /= word % 100 + 1; break;
    case 6: if (word % 32 == 0) goto halt; break;
    case 7: while (cell % 3) cell /= 2; break;
    case 8: cell = u32(short(cell)); break;
    case 9: cell = u32(u64(cell) * word >> 29); break;
    case 11: results << cell; break;
    default: top += 3;
    }
    cell++;
  }
halt:
  results << stack << top;
}

struct alignas(16) Record {
  signed char tag;
  double weight;
  u16 parts[19];
  struct {
    int low : 5;
    u32 high : 20;
  } fields;
  bool flag;
};
struct __attribute__((packed)) Packed {
  u8 first;
  u64 unaligned;
  u16 last;
};

__device__ __noinline__ Record revise(Record record, signed char change, bool flip, Packed packed) {
  record.parts[packed.first % 19] += change;
  record.tag -= change, record.flag ^= flip, record.fields.low += packed.last;
  record.weight += double(packed.unaligned >> 20);
  return record;
}
__device__ __noinline__ short narrow(u8 a, short b) { return short(a - b); }

KERNEL(structs_by_value) {
  Record record = {-5, 0.5, {1, 2, 3}, {-3, x >> 12}, true};
  for (u32 i = 0; i < 1 + x % 3; i++)
    record = revise(record, (signed char)(x >> i), x >> i & 1, ((const Packed *)in)[t + i]);
  results << int(record.tag) << record.weight << record.parts << record.fields.low
          << record.fields.high << record.flag << int(narrow(u8(x), short(x >> 8)));
}

__constant__ short primes[8] = {2, 3, 5, 7, -11, 13};
__device__ u32 table[6] = {10, 20, 30, 40, 50, 60};
struct Link {
  const char *text;
  const u32 *cell;
  const Link *next;
};
__device__ const Link last_link = {"omega", table + 5, nullptr};
__device__ const Link first_link = {"alpha and more" + 2, &table[2], &last_link};

__device__ __noinline__ u32 read_anywhere(const volatile void *pointer) {
  return *(const volatile u16 *)pointer;
}

KERNEL(generic_pointers) {
  extern __shared__ u32 dynamic[];
  __shared__ u32 fixed[128];
  u32 local[3] = {x, ~x, t};
  fixed[threadIdx.x] = x * 3, dynamic[threadIdx.x * 120] = x * 5;
  __syncthreads();
  const void *places[] = {local + x % 3,  fixed + x % 128, dynamic + x % 128 * 120,
                          primes + x % 8, table + x % 6,   in + x % WORDS};
  for (u32 i = 0; i < 6; i++) results << read_anywhere(places[(t + i) % 6]);
  for (const Link *link = t % 2 ? &first_link : &last_link; link; link = link->next)
    results << link->text[t % 5] << *link->cell;
}

KERNEL(large_frame) {
  u8 sieve[3000] = {};
  u32 found = 0;
  for (u32 i = 2, limit = 2000 + x % 1000; i < limit; i++)
    if (!sieve[i] && ++found)
      for (u32 multiple = i * i; multiple < limit; multiple += i) sieve[multiple] = 1;
  results << found;
}

#if !defined(__clang__) && !defined(__CUDACC_RTC__)
__device__ __noinline__ u32 on_the_stack(const u32 *in, u32 count, u32 depth) {
  u32 *items = (u32 *)alloca(count * sizeof(u32));
  for (u32 i = 0; i < count; i++) items[i] = in[i];
  u32 below = depth ? on_the_stack(items + 1, count - 1, depth - 1) : 0;
  return below * 7 + items[in[0] % count];
}

KERNEL(stack_allocation) { results << on_the_stack(in + t, 4 + x % 8, x % 3); }
#endif

#ifndef __clang__
__managed__ u32 managed[4] = {5, 6, 7, 8};

extern "C" __global__ void __launch_bounds__(128, 2)
    qualifiers(const u32 *__restrict__ in, u32 *out, const __grid_constant__ int n) {
  __shared__ u32 cell;
  u32 t = threadIdx.x, local = t;
  const void *places[] = {&n, managed + t % 4, &cell, &local, primes};
  const void *place = places[in[t] % 5];
  cell = 9;
  out[t] = read_anywhere(place);
  out[t + 128] = __isShared(place) + 2 * __isLocal(place);
  out[t + 256] = __ldcs(in + t) + __ldcv(in + t + 1) + __ldlu(in + t + 2) + __ldg(in + t + 3);
  __stwt(out + t + 384, t), __nanosleep(t);
}

// The text goes to the console; the count of arguments comes back.
KERNEL(printing) {
  results << printf("") << printf("%.0s%.0d", "unseen", 0);
  if (t == 0)
    results << printf("[%5d|%-6x|%+.3f|%e|%g|%c|%lld|%hu|%8.3s|%%]\n", -42, x, unit(x), 1e-300, 0.1,
                      'r', -i64(x) << 20, u16(x), "corpus");
}
#endif
