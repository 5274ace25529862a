//! Puts the terms of a content in another form, as when their variables have got values.

use triomphe::Arc;

use super::{Background, Content, DIRECT_FILL, Patch, Source};
use crate::effort::cost;
use crate::memory::Offsets;
use crate::term::{Term, Terms};

impl Content {
    /// As [`Value::rewritten`] for each byte. A patch whose place is then known becomes plain bytes. `None` if nothing changes.
    pub fn rewritten(&self, terms: &Terms, rewrite: &mut impl FnMut(Term) -> Term) -> Option<Content> {
        let mut whole: Option<Content> = None;
        for layer in self.layers().collect::<Vec<_>>().into_iter().rev() {
            let mut below = layer.top_patch().and_then(|patch| patch.rewritten(terms, whole.take(), rewrite));
            let is_laid_over = below.is_some();
            for (key, chunk) in layer.chunks.entries(0, u64::MAX) {
                terms.spend(cost::NODE);
                let new = chunk.rewritten(terms, rewrite);
                if new.is_some() || is_laid_over {
                    let target = below.get_or_insert_with(|| layer.clone()).chunks.get_or_insert(key);
                    target.cover_with(new.as_ref().unwrap_or(chunk));
                }
            }
            whole = below;
        }
        whole
    }
}

impl Patch {
    /// The content up to this patch, if it changes or if what lies under it has.
    fn rewritten(
        &self,
        terms: &Terms,
        older: Option<Content>,
        rewrite: &mut impl FnMut(Term) -> Term,
    ) -> Option<Content> {
        let (start, length) = (rewrite(self.start), rewrite(self.length));
        let source = match &self.source {
            Source::Fill(byte) => Some(byte.rewritten(terms, rewrite)).filter(|new| new != byte).map(Source::Fill),
            Source::Copy(content, from) => match (content.rewritten(terms, rewrite), rewrite(from.term)) {
                (None, term) if term == from.term => None,
                (new, term) => Some(Source::Copy(new.unwrap_or_else(|| content.clone()), Offsets { term, ..*from })),
            },
        };
        (older.is_some() || source.is_some() || (start, length) != (self.start, self.length)).then_some(())?;
        let (older, source) =
            (older.unwrap_or_else(|| self.older.clone()), source.unwrap_or_else(|| self.source.clone()));
        if let Some((first, count)) = start.value().zip(length.value()).filter(|&(_, count)| count <= DIRECT_FILL) {
            terms.spend(cost::NODE * count);
            let mut plain = older.clone();
            if plain
                .store_each(terms, first, length, count, |index| {
                    source.byte(terms, Term::long(index), &mut Default::default())
                })
                .is_ok()
            {
                return Some(plain);
            }
        }
        let patch = Patch { start, length, source, older, reach: self.reach.clone(), weight: self.weight };
        Some(Background::Patched(Arc::new(patch)).into())
    }
}
