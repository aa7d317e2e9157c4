//! A bounded queue whose copies share its memory, so that a job that waits costs next to nothing.

use std::collections::VecDeque;
use std::sync::Arc;

const PAGE: usize = 512;

#[derive(Clone)]
pub(crate) struct Shelf<T> {
    /// All are full but the last.
    pages: VecDeque<Arc<Vec<T>>>,
    /// The items of the first page that have been dropped.
    dropped: usize,
    len: usize,
    most: usize,
}

impl<T: Copy> Shelf<T> {
    /// Keeps the latest `most` items.
    pub(crate) fn new(most: usize) -> Self {
        Self { pages: VecDeque::new(), dropped: 0, len: 0, most }
    }

    pub(crate) fn push(&mut self, item: T) {
        if (self.dropped + self.len).is_multiple_of(PAGE) {
            self.pages.push_back(Arc::default());
        }
        if let Some(page) = self.pages.back_mut().map(Arc::make_mut) {
            page.reserve_exact(PAGE - page.len());
            page.push(item);
        }
        *if self.len < self.most { &mut self.len } else { &mut self.dropped } += 1;
        if self.dropped == PAGE {
            self.pages.pop_front();
            self.dropped = 0;
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// The oldest is at 0.
    #[inline]
    pub(crate) fn get(&self, index: usize) -> &T {
        let place = self.dropped + index;
        &self.pages[place / PAGE][place % PAGE]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        (0..self.len).map(|index| self.get(index))
    }

    pub(crate) fn memory(&self) -> usize {
        self.pages.len() * PAGE * size_of::<T>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_stays_as_it_was_while_the_shelf_moves_on() {
        let mut shelf = Shelf::new(1000);
        (0..1300).for_each(|item| shelf.push(item));
        let copy = shelf.clone();
        (1300..5000).for_each(|item| shelf.push(item));
        assert!(copy.iter().copied().eq(300..1300) && shelf.iter().copied().eq(4000..5000));
        assert!(shelf.memory() <= (1000 + 2 * PAGE) * size_of::<i32>());
    }
}
