//! Holds the signatures of all blocks, laid out so that a query tests 64 of them with one load.

use super::content::Block;
use super::grams::{MAX_BITS, ones};
use super::need::Needs;

const SIZES: usize = MAX_BITS.ilog2() as usize + 1;

/// The file and the block that a signature stands for.
pub type Owner = (u32, u32);

#[derive(Default)]
pub struct Filters {
    slabs: Vec<Slab>,
    /// For whole lines and for pieces, and for each size of signature, the slabs that have a free column.
    with_room: [[Vec<usize>; SIZES]; 2],
    pub bytes: usize,
}

/// Up to 64 signatures of one size. Each is a column, and row `n` has bit `n` of them all.
struct Slab {
    rows: Box<[u64]>,
    owners: Box<[Owner; 64]>,
    holds_pieces: bool,
    live: u64,
    /// The columns that have ever been filled.
    written: u64,
}

impl Filters {
    /// Gives the slot to remove it by.
    pub fn insert(&mut self, block: &Block, owner: Owner) -> u32 {
        let (signature, holds_pieces) = (&block.signature, block.is_piece);
        let with_room =
            &mut self.with_room[usize::from(holds_pieces)][signature.bits().ilog2() as usize];
        let at = with_room.pop().unwrap_or_else(|| {
            let (rows, owners) = (vec![0; signature.bits()].into(), Box::new([(0, 0); 64]));
            self.bytes += 8 * signature.bits() + size_of_val(&*owners);
            self.slabs.push(Slab { rows, owners, holds_pieces, live: 0, written: 0 });
            self.slabs.len() - 1
        });
        let slab = &mut self.slabs[at];
        let column = slab.live.trailing_ones() as usize;
        let bit = 1 << column;
        if slab.written & bit != 0 {
            slab.rows.iter_mut().for_each(|row| *row &= !bit);
        }
        signature.for_each_set_bit(|row| slab.rows[row] |= bit);
        slab.owners[column] = owner;
        slab.live |= bit;
        slab.written |= bit;
        with_room.extend((slab.live != u64::MAX).then_some(at));
        (64 * at + column) as u32
    }

    pub fn remove(&mut self, slot: u32) {
        let at = slot as usize / 64;
        let slab = &mut self.slabs[at];
        if slab.live == u64::MAX {
            self.with_room[usize::from(slab.holds_pieces)][slab.rows.len().ilog2() as usize]
                .push(at);
        }
        slab.live &= !(1 << (slot % 64));
    }

    /// The blocks that may hold a match.
    pub fn select(&self, needs: &Needs) -> Vec<Owner> {
        let mut found = Vec::new();
        for Slab { rows, owners, holds_pieces, live, .. } in &self.slabs {
            let need = if *holds_pieces { &needs.of_piece } else { &needs.of_lines };
            let columns = need.select(*live, &|hash| rows[hash as usize & (rows.len() - 1)]);
            found.extend(ones(columns).map(|column| owners[column]));
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use regex_syntax::escape;

    use super::*;
    use crate::index::Needle;
    use crate::index::grams::Signature;

    fn block(text: &[u8]) -> Block {
        Block { signature: Signature::of(text), end: Default::default(), is_piece: false }
    }

    fn selected(filters: &Filters, text: &str, ignores_case: bool) -> Option<Vec<u32>> {
        let need = Needs::of(Needle { text, is_literal: false, ignores_case, spans_lines: false })?;
        let mut files: Vec<_> = filters.select(&need).into_iter().map(|(file, _)| file).collect();
        files.sort_unstable();
        Some(files)
    }

    #[test]
    fn only_the_texts_that_can_match_are_selected() {
        let texts = ["load_user(id)", "SaveUser = 12", "ПРИВЕТ мир", "colour color", "a)|(b"];
        let mut filters = Filters::default();
        for (file, text) in (0..).zip(texts) {
            filters.insert(&block(text.as_bytes()), (file, 0));
        }
        for (pattern, expected) in [
            (r"load_\w+\(id", vec![0]),
            ("(load_|save)user", vec![0, 1]),
            ("load.*id|user = [0-9]+", vec![0, 1]),
            ("привет", vec![2]),
            ("colou?r colou?r", vec![3]),
            ("(?:col+)+our", vec![3]),
            (&escape("a)|(b"), vec![4]),
            ("absent", vec![]),
        ] {
            assert_eq!(selected(&filters, pattern, true), Some(expected), "{pattern}");
        }
        for pattern in [r"\w+", "ab", "load|.", "(load)*", "(load)?x", r"\Aload"] {
            assert_eq!(selected(&filters, pattern, false), None, "{pattern}");
        }
    }

    #[test]
    fn a_freed_column_keeps_nothing_of_its_last_text() {
        let mut filters = Filters::default();
        let slots: Vec<_> =
            (0..64).map(|file| filters.insert(&block(b"before"), (file, 0))).collect();
        filters.remove(slots[7]);
        assert_eq!(filters.insert(&block(b"after"), (99, 0)), slots[7]);
        assert_eq!(selected(&filters, "after", false), Some(vec![99]));
        assert_eq!(selected(&filters, "before", false).unwrap().len(), 63);
    }
}
