//! Makes a function whole again after an edit, so that an edit may remove anything.

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::{Definition, Line, Word, is_temporary};

pub fn mend(function: &mut Definition) {
    drop_unreached_blocks(function);
    fit_phis(function);
    let results = function.lines().filter_map(Line::result);
    let defined = FxHashSet::from_iter(results.chain(function.parameters().map(|(name, _)| name)).cloned());
    for operand in function.lines_mut().flat_map(Line::operands_mut) {
        if is_temporary(operand) && !defined.contains(operand) {
            *operand = "0".into();
        }
    }
}

fn drop_unreached_blocks(function: &mut Definition) {
    let jumps = FxHashMap::from_iter(function.blocks.iter().map(|block| (&block.label, &block.jump)));
    let mut pending = Vec::from_iter(function.blocks.first().map(|start| &start.label));
    let mut reached = FxHashSet::default();
    while let Some(label) = pending.pop() {
        if reached.insert(label.clone()) {
            pending.extend(jumps.get(label).into_iter().flat_map(|jump| jump.labels()));
        }
    }
    function.blocks.retain(|block| reached.contains(&block.label));
}

/// Gives each phi one value for each predecessor. With a single predecessor, the phis become copies.
fn fit_phis(function: &mut Definition) {
    let mut predecessors = FxHashMap::<Word, Vec<Word>>::default();
    for block in &function.blocks {
        for target in block.jump.labels() {
            let known = predecessors.entry(target.clone()).or_default();
            known.extend((known.last() != Some(&block.label)).then(|| block.label.clone()));
        }
    }
    for block in &mut function.blocks {
        let sources = predecessors.remove(&block.label).unwrap_or_default();
        for phi in block.lines.iter_mut().filter(|line| line.is_phi()) {
            let old = phi.0.split_off(4);
            let value = |source: &Word| {
                let input = old.split(|word| &**word == ",").find(|input| input.first() == Some(source));
                input.map_or_else(|| vec!["0".into()], |input| input[1..].to_vec())
            };
            if let [source] = &sources[..] {
                phi.0[3] = "copy".into();
                phi.0.extend(value(source));
            } else {
                let inputs =
                    Vec::from_iter(sources.iter().map(|source| [vec![source.clone()], value(source)].concat()));
                phi.0.extend(inputs.join(&Word::from(",")));
            }
        }
    }
}
