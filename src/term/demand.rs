//! Which bits of a node can affect the terms above it.

use super::{Op, Term, TermMap, Terms, mask, sign_bit};

impl Terms {
    /// A mask for each node under the roots. Bits outside it change no root.
    pub fn demanded_bits(&self, roots: &[Term]) -> TermMap<u64> {
        let mut demanded: TermMap<u64> = roots.iter().map(|&root| (root, mask(root.width()))).collect();
        for term in self.postorder(roots, |_| false).into_iter().rev() {
            let (node, wanted) = (self.node(term), demanded[&term]);
            let [a, b, _] = node.operands;
            let carried = u64::MAX.checked_shr(wanted.leading_zeros()).unwrap_or(0);
            let masks = match (node.op, b.value()) {
                (Op::And, Some(kept)) => [wanted & kept; 3],
                (Op::Or, Some(set)) => [wanted & !set; 3],
                (Op::Not | Op::And | Op::Or | Op::Xor | Op::ZeroExtend, _) => [wanted; 3],
                (Op::Add | Op::Sub | Op::Mul, _) => [carried; 3],
                (Op::Shl, Some(count @ 0..64)) => [wanted >> count; 3],
                (Op::LShr, Some(count @ 0..64)) => [wanted << count; 3],
                (Op::Extract(low), _) => [wanted << low; 3],
                (Op::SignExtend, _) => [wanted | sign_bit(a.width()); 3],
                (Op::Concat, _) => [wanted >> b.width(), wanted, 0],
                (Op::Ite, _) => [1, wanted, wanted],
                _ => [u64::MAX; 3],
            };
            for (&operand, bits) in node.operands().iter().zip(masks) {
                *demanded.entry(operand).or_default() |= bits & mask(operand.width());
            }
        }
        demanded
    }
}
