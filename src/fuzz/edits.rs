//! Small changes to the bytes of an input.

use fastrand::Rng;
use smallvec::SmallVec;

use crate::machine::Comparison;

const LONGEST_PIECE: usize = 32;
const EDGES: [u64; 9] = [0, 1, 0x7f, 0x80, 0xff, 0x7fff, 0xffff, 0x7fff_ffff, u64::MAX];

type Spelling = SmallVec<[u8; 8]>;

/// A comparison's operands as memory may hold them, each way round and in each byte order.
fn spellings(comparison: &Comparison) -> impl Iterator<Item = [Spelling; 2]> {
    let [a, b] =
        comparison.operands.map(|operand| Spelling::from_slice(&operand.to_le_bytes()[..comparison.bytes.into()]));
    let reversed = |bytes: &[u8]| Spelling::from_iter(bytes.iter().rev().copied());
    let (x, y) = (reversed(&a), reversed(&b));
    [[a.clone(), b.clone()], [b, a], [x.clone(), y.clone()], [y, x]].into_iter()
}

/// Where the bytes hold one operand, puts the other. False if they hold neither.
pub fn satisfy(bytes: &mut [u8], comparison: &Comparison, random: &mut Rng) -> bool {
    let mut places = Vec::new();
    // One byte has one order.
    for [old, new] in spellings(comparison).take(if comparison.bytes == 1 { 2 } else { 4 }) {
        let found = bytes.windows(old.len()).enumerate().filter(|(_, window)| window[0] == old[0] && **window == *old);
        places.push((Vec::from_iter(found.map(|(at, _)| at)), new));
    }
    // A value that is in few places is likelier to be the one that was read.
    let rarest =
        places.into_iter().filter(|place| !place.0.is_empty()).min_by_key(|place| place.0.len() + random.usize(..2));
    let Some((places, new)) = rarest else { return false };
    // A parser tends to stop at the first byte that it cannot take.
    let at = if random.bool() { places[0] } else { places[random.usize(..places.len())] };
    bytes[at..at + new.len()].copy_from_slice(&new);
    true
}

pub fn random_bytes(count: usize, random: &mut Rng) -> Vec<u8> {
    (0..count).map(|_| random.u8(..)).collect()
}

fn piece<'b>(bytes: &'b [u8], random: &mut Rng) -> &'b [u8] {
    let (rest, most) = (&bytes[random.usize(..bytes.len().max(1))..], LONGEST_PIECE >> random.u32(..5));
    &rest[..random.usize(1..=most).min(rest.len())]
}

/// One change, which may alter the length. `other` is the same input in another run.
pub fn edit(bytes: &mut Vec<u8>, other: &[u8], comparisons: &[Comparison], random: &mut Rng) {
    let compared = (!comparisons.is_empty()).then(|| &comparisons[random.usize(..comparisons.len())]);
    // Nearer to the start, since a parser may never get to the rest.
    let reach = (bytes.len() >> random.u32(..3)).max(1);
    let at = random.usize(..reach);
    let new = match (random.u32(..15), compared, bytes.get(at).copied()) {
        (0 | 1, Some(compared), _) if satisfy(bytes, compared, random) => return,
        (0..=3, Some(compared), _) => {
            spellings(compared).nth(random.usize(..4)).map(|[spelling, _]| spelling.to_vec()).unwrap_or_default()
        }
        (4, _, Some(byte)) => return bytes[at] = byte ^ 1 << random.u32(..8),
        (5, _, Some(byte)) => return bytes[at] = byte.wrapping_add_signed(random.i8(-16..=16)),
        (6, _, Some(_)) => return drop(bytes.drain(at..(at + random.usize(1..=8)).min(bytes.len()))),
        (12, _, Some(_)) => return bytes.truncate(at + 1),
        (13, ..) => vec![random.u8(b' '..=b'~')],
        (7, ..) => EDGES[random.usize(..EDGES.len())].to_le_bytes()[..1 << random.u32(..3)].to_vec(),
        (8, ..) => piece(other, random).to_vec(),
        (9, ..) => piece(bytes, random).repeat(1 << random.u32(..3)),
        (10, _, Some(_)) => {
            return drop(bytes.splice(at..at, bytes[at..(at + random.usize(1..=4)).min(bytes.len())].to_vec()));
        }
        // A long run of what the program has accepted once fills a buffer.
        (11, _, Some(_)) => {
            let unit = bytes[at..(at + (1 << random.u32(..5).saturating_sub(2))).min(bytes.len())].to_vec();
            return drop(bytes.splice(at..at, unit.repeat((4 << random.u32(..9)) / unit.len())));
        }
        _ => random_bytes(1 << random.u32(..6), random),
    };
    let end = if random.bool() { at } else { (at + new.len()).min(bytes.len()).max(at) };
    bytes.splice(at..end, new);
}
