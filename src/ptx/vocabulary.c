#include "ptx/vocabulary.h"

#include "ptx/types.h"

/* Each list has a space on both sides of every word, and its commonest words first. */

/* Opcodes whose every modifier is a type, a state space, or in `modifiers`. */
const char rn_plain_opcodes[] =
    " mov add ld st mul setp bra fma mad and shl shr selp or xor sub cvta not ret call neg abs min "
    "max div rem rcp sqrt rsqrt sin cos lg2 ex2 tanh addc subc madc mul24 mad24 sad popc clz bfind "
    "fns brev bfe bfi szext bmsk dp4a dp2a testp copysign set slct cnot lop3 shf ldu exit trap "
    "brx ";

const char rn_other_opcodes[] =
    " cvt bar shfl atom red prmt vote mma ldmatrix cp barrier membar fence activemask alloca "
    "applypriority brkpt clusterlaunchcontrol createpolicy discard elect getctarank griddepcontrol "
    "isspacep istypep mapa match mbarrier movmatrix multimem nanosleep pmevent prefetch prefetchu "
    "redux setmaxnreg stackrestore stacksave stmatrix suld suq sured sust tcgen05 tensormap tex "
    "tld4 "
    "txq vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin "
    "vmin2 vmin4 vset vset2 vset4 vshl vshr vsub vsub2 vsub4 wgmma wmma ";

static const char modifiers[] =
    " lo hi wide rn to nc uni eq ne lt le gt ge v2 v4 v8 ftz approx rz rm rp sat cc full ls hs equ "
    "neu ltu leu gtu geu num nan and or xor l r clamp wrap shiftamt relu NaN xorsign abs oob "
    "finite "
    "infinite number notanumber normal subnormal weak volatile relaxed acquire release mmio cta "
    "cluster gpu sys ca cg cs lu cv wb wt unified async bulk idx f32x2 ";

/* Without the digits that end some of them. */
static const char special_registers[] =
    " %tid %ntid %ctaid %nctaid %laneid %warpid %nwarpid %smid %nsmid %gridid %lanemask_eq "
    "%lanemask_le %lanemask_lt %lanemask_ge %lanemask_gt %clock %clock_hi %envreg %globaltimer "
    "%globaltimer_lo %globaltimer_hi %total_smem_size %aggr_smem_size %dynamic_smem_size "
    "%is_explicit_cluster %clusterid %nclusterid %cluster_ctaid %cluster_nctaid %cluster_ctarank "
    "%cluster_nctarank %pm %pm0_ %pm1_ %pm2_ %pm3_ %pm4_ %pm5_ %pm6_ %pm7_ %current_graph_exec "
    "%reserved_smem_offset_begin %reserved_smem_offset_end %reserved_smem_offset_cap "
    "%reserved_smem_offset_ ";

static bool lists(const char *list, const char *word, size_t size) {
  for (const char *at = list + 1; *at; at++)
    if (*at == *word && at[-1] == ' ' && strncmp(at, word, size) == 0 && at[size] == ' ')
      return true;
  return false;
}

bool rn_is_opcode(rn_token opcode) {
  return lists(rn_plain_opcodes, opcode.text, opcode.size) ||
         lists(rn_other_opcodes, opcode.text, opcode.size);
}

bool rn_may_modify(rn_token opcode, rn_token modifier) {
  const char *word = modifier.text + 1;
  size_t size = modifier.size - 1;
  return rn_type_named(word, size) || rn_space_named(word, size) || memchr(word, ':', size) ||
         lists(modifiers, word, size) || !lists(rn_plain_opcodes, opcode.text, opcode.size);
}

bool rn_is_special_register(rn_token name) {
  while (name.size > 1 && name.text[name.size - 1] >= '0' && name.text[name.size - 1] <= '9')
    name.size--;
  return lists(special_registers, name.text, name.size);
}
